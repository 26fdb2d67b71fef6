#pragma once

#include "iganet/mesh/features.h"
#include "iganet/mesh/knot_plan.h"

namespace iganet {

/// Grades time after each jump of the data, and towards a quantity that is asked for soon after one
/// or after the start. Grades space to the depth that diffusion reaches in the shortest such time.
void plan_for_transients(const Problem& problem, const std::vector<Features>& features,
                         const FamilyBounds& family, KnotPlan& plan);

/// The parametric size at a side that stands for a physical one, in the first case.
double parametric_size(const Side& side, double size, const FamilyBounds& family);

} // namespace iganet
