#pragma once

#include <cmath>
#include <functional>

#include "iganet/operator/discretisation.h"

namespace iganet {

/// Where a quantity of one case is taken, and its value there; NaN if there is no such place.
struct Spot {
    double value = NAN;
    Region region;
    Point at{};
};

using SpotFinder = std::function<std::vector<Spot>(const Batch&, const at::Tensor& coefficients)>;

/// For a maximum, a minimum, or a value at a point.
SpotFinder compile_spots(const Discretisation& discretisation, const Quantity& quantity);

/// [case, coefficient]: the derivatives of a quantity in the coefficients.
using FunctionalGradient = std::function<at::Tensor(const Batch&, const at::Tensor& coefficients)>;

FunctionalGradient compile_spot_gradient(const Discretisation& discretisation,
                                         const Quantity& quantity);

/// The derivatives of an expression that a Chart has pulled back, in each spline of a field.
std::vector<Term> partials_in_fields(const Problem& problem, const Expr& pulled);

} // namespace iganet
