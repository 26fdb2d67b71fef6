#pragma once

#include "iganet/space/space.h"

namespace iganet {

/// [slab]: positions in a solution. Functions that meet are in the same slab or in neighbours.
using LevelStructure = std::vector<std::vector<std::int64_t>>;

/// The narrowest of several ways to cut: along an axis, or in fronts that spread over the patches.
LevelStructure narrowest_level_structure(const Problem& problem, const Space& space);

std::int64_t width_of(const LevelStructure& levels);

} // namespace iganet
