#pragma once

#include "iganet/space/space.h"

namespace iganet {

/// [slab]: positions in a solution. Functions that meet are in the same slab or in neighbours.
using Slabs = std::vector<std::vector<std::int64_t>>;

/// The narrowest of several ways to cut: along an axis, or in fronts that spread over the patches.
Slabs cut_into_slabs(const Problem& problem, const Space& space);

std::int64_t width_of(const Slabs& slabs);

} // namespace iganet
