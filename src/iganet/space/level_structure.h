#pragma once

#include "iganet/space/space.h"

namespace iganet {

/// [level]: positions in a solution. Functions with overlapping supports are in the same level or
/// in adjacent ones, so the Jacobian is block tridiagonal.
using LevelStructure = std::vector<std::vector<std::int64_t>>;

/// The narrowest of several candidates: levels along an axis, or from a breadth-first search over
/// the patches.
LevelStructure narrowest_level_structure(const Problem& problem, const Space& space);

std::int64_t width_of(const LevelStructure& levels);

} // namespace iganet
