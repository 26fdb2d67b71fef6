#pragma once

#include <map>
#include <optional>

#include "iganet/formula/value.h"
#include "iganet/geometry/geometry.h"

namespace iganet {

/// Symbols of kind `spline` are numbered like this.
inline constexpr int geometry_slot = 0;
inline constexpr int clock_slot = 1;    ///< the parametric time itself
inline constexpr int function_slot = 2; ///< a component for each parameter that is a function
constexpr int field_slot(int field) { return 3 + field; }

/// The geometry map of a patch, or of one side of it, as expressions in the spline of its
/// homogeneous control points. It holds for either orientation of the patch. On a curve or a
/// surface, derivatives of fields and the normals of sides are tangential.
class Chart {
public:
    Chart(const Geometry& geometry, int patch);
    Chart(const Geometry& geometry, const Side& side);

    [[nodiscard]] const std::vector<Expr>& position() const { return position_; }
    /// Of the Jacobian; negative on a mirrored patch, but never on an embedded one.
    [[nodiscard]] const Expr& determinant() const { return determinant_; }
    /// The volume element |det J|, or the area element of a side, times the duration.
    [[nodiscard]] Expr measure() const { return measure_ * duration_; }
    /// The same, with a measure that leaves out the duration.
    [[nodiscard]] Chart at_one_instant() const;
    /// The derivative of the position along an axis of space.
    [[nodiscard]] Value tangent(int axis) const;

    /// The scaled Jacobian, det J over the product of the tangents' lengths: 1 or -1 at right
    /// angles, 0 at a singular corner.
    [[nodiscard]] Expr scaled_determinant() const;

    /// Rewrites coordinates, normals and fields in terms of splines and their derivatives.
    [[nodiscard]] Expr pull_back(const Expr& physical) const;
    /// `factor` times a physical derivative of a field, as a combination of parametric ones.
    [[nodiscard]] std::map<Symbol, Expr> parametric_parts(const Symbol& field,
                                                          const Expr& factor = 1) const;

private:
    /// The spline of a field or a function, with its derivatives in time, and their factor.
    [[nodiscard]] std::pair<Symbol, Expr> spline_of(const Symbol& field) const;
    [[nodiscard]] Expr pull_back_field(Symbol field) const;

    std::vector<Expr> position_;
    Value cofactors_; ///< in proportion to both the adjugate and the inverse
    Expr to_adjugate_;
    Expr to_inverse_;

    Expr determinant_;
    Expr measure_;
    std::vector<Expr> normal_;
    std::optional<TimeSpan> time_;
    Expr duration_ = 1;
};

} // namespace iganet
