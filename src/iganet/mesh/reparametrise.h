/// Splines whose knots are formulas, by their blossoms.
#pragma once

#include "iganet/geometry/geometry.h"

namespace iganet {

/// The position on a patch where the coordinate along `axis` is `along`, and the others are those
/// of `point`.
std::vector<Expr> position_along(const Geometry& geometry, int patch, int axis, const Point& point,
                                 const Expr& along);

/// The same patch with the parametric values `knots` at the points that had the values `anchors`.
/// Both increase from one end of the axis to the other, and the anchors include the patch's own
/// knots. The change is piecewise linear or, if `smooth`, quadratic with a continuous slope.
Patch reparametrised(const Patch& patch, int axis, const std::vector<double>& knots,
                     const std::vector<Expr>& anchors, bool smooth);

} // namespace iganet
