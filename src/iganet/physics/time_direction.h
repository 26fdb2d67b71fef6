#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// Adds the data checks without which a single linear equation has no stable solution forwards in
/// time: diffusion must smooth, and pure transport needs values where it enters.
void require_forward_in_time(Problem& problem);

} // namespace iganet
