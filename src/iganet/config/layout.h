#pragma once

#include "iganet/config/config.h"
#include "iganet/geometry/conditions.h"
#include "iganet/sketch/sketch.h"

namespace iganet {

/// The middle of the ranges, and cases that stand for all values of the parameters in `formulas`.
LayoutCases layout_cases(const std::vector<Expr>& formulas, const Parameters& parameters);

/// Both set the patches of the problem: those that `source` has stored, those for its fitted cases,
/// or else those for the whole family.
void lay_out_sketch(Sketch sketch, const ConfigSource& source, Problem& problem);
/// The geometry is boxes, which will have so many `axes`.
void lay_out_stack(int axes, const ConfigSource& source, Problem& problem);

} // namespace iganet
