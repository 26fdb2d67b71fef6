#pragma once

#include "iganet/geometry/conditions.h"
#include "iganet/sketch/sketch.h"

namespace iganet {

/// The patches of a sketch, with its names. They follow the `stored` Geometry::layout, if there is
/// one. Throws an InputError if the sketch is no part in the middle case. If it is none in another,
/// or if no layout serves them all, Geometry::family_fault says so.
Geometry lay_out(const Sketch& sketch, const LayoutCases& cases, const std::vector<double>& stored);

/// All dimensions of a sketch.
std::vector<Expr> formulas_of(const Sketch& sketch);

} // namespace iganet
