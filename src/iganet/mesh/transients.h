#pragma once

#include "iganet/mesh/features.h"
#include "iganet/mesh/knot_plan.h"

namespace iganet {

/// Grades time after each jump of the data, and towards a quantity that is asked for soon after one
/// or after the start. Grades space to the depth that diffusion reaches in the shortest such time.
void plan_for_transients(const Problem& problem, const std::vector<Features>& features,
                         const FamilyBounds& family, KnotPlan& plan);

/// Both sides of the interfaces at which the initial values jump with the material, unless the
/// field may jump there.
std::vector<Side> sides_of_initial_jumps(const Problem& problem, const FamilyBounds& family);

/// The parametric size at a side that stands for a physical one, in the first case.
double parametric_size(const Side& side, double size, const FamilyBounds& family);

} // namespace iganet
