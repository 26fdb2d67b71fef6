#pragma once

#include "iganet/train/radial_learner.h"

namespace iganet {

/// Learns the family on a coarser mesh, within `allowance` or twice its time, and hands that to
/// `fine`, which then has only the difference to learn. A solve should cost `saving` times less
/// there. Returns false, and leaves `fine` as it was, if no mesh saves much or the family fails on
/// it. `fine` must have no case yet; it gets the pilot's.
bool start_on_coarse_mesh(const RunParts& parts, RadialLearner& fine, double saving,
                          Allowance allowance);

} // namespace iganet
