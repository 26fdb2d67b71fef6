#pragma once

#include "iganet/mesh/features.h"

namespace iganet {

/// Reparametrises patches and time, so that switches and narrow peaks that move with the
/// parameters stay at the same knots in every case. The shapes stay as they are. Returns whether
/// there were any; `features` are then out of date.
bool anchor_moving_features(Problem& problem, const std::vector<Features>& features,
                            const FamilyBounds& family);

} // namespace iganet
