#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// Adds the data checks without which a single linear equation is ill-posed forwards in time:
/// diffusion must not run backwards, and pure advection needs values on the inflow boundary.
void require_forward_in_time(Problem& problem);

} // namespace iganet
