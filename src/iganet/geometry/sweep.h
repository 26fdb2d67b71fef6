#pragma once

#include "iganet/geometry/conditions.h"

namespace iganet {

/// Both make a solid of a planar geometry, patch for patch, with the third axis along the sweep.
/// Its ends are named "bottom" and "top". They return warnings.
std::vector<std::string> extrude(Geometry& geometry, const Expr& thickness);
/// About the y axis, from x towards z.
std::vector<std::string> revolve(Geometry& geometry, const Expr& degrees, const LayoutCases& cases);

/// Takes the sides on the y axis out of the names that have others: they are no boundary of a body
/// of revolution.
void leave_axis_unnamed(Geometry& geometry, const std::vector<double>& parameters);

} // namespace iganet
