#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// Adds the data checks without which a single linear equation is ill-posed forwards in time:
/// diffusion must not run backwards, and pure advection needs values on the inflow boundary.
void require_forward_in_time(Problem& problem);

/// Sets Problem::may_grow. Where the rate of that growth is known, adds the elements in time that
/// it takes to follow it. Returns the exponent of that known growth over the span.
double allow_for_growth(Problem& problem, const FamilyBounds& family);

} // namespace iganet
