/// Calculus on a body of revolution without swirl. x is the radius and y the axis. A vector has
/// those two components; a matrix may have a third row and column, for the hoop direction.
#pragma once

#include "iganet/formula/value.h"

namespace iganet {

/// 1/x. As a symbol, it is not taken for a pole of the user's data.
inline Expr inverse_radius() { return Expr(Symbol{Symbol::Kind::inverse_radius}); }

/// Whether a quotient by the radius has its limit on the axis. An integrand needs none.
enum class AxisLimit : std::uint8_t { ignored, taken };

/// Of a vector, it is 3x3. Both keep impulses.
Value cylindrical_gradient(const Value& value, AxisLimit limit);
Value cylindrical_divergence(const Value& value, AxisLimit limit);

/// A 3x3 matrix without its hoop direction; anything else as it is.
Value in_meridian_plane(const Value& value);

/// Lets 3x3 matrices combine with values in the plane: beside a vector they lose the hoop
/// direction, and a 2x2 matrix beside them gets zeros for it.
std::vector<Value> with_matching_hoops(std::vector<Value> operands);

} // namespace iganet
