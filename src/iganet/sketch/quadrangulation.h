#pragma once

#include "iganet/sketch/triangles.h"

namespace iganet {

/// Turns triangles into quadrilaterals. It starts from three for each, which always conform, and
/// anneals for so many `sweeps` over the edges towards fewer and better ones.
Layout quadrangulate(Front front, const std::vector<Triangle>& triangles, int sweeps,
                     std::uint64_t seed);

} // namespace iganet
