#pragma once

#include "iganet/sketch/layout.h"

namespace iganet {

/// How well a layout serves some cases.
struct Grade {
    double cost = HUGE_VAL; ///< of all patches, in the mean over the cases
    double least_sine = -1; ///< of the angle between the tangents of a patch
    int worst_case = 0;
    Vec worst_place;

    [[nodiscard]] bool is_valid() const { return least_sine > 0.02; }
};

/// Places the movable nodes of a layout that has no motion yet, and lets them move with the
/// sketch, so that its patches are distorted least in these cases. The first is the middle.
Grade smooth(Layout& layout, std::span<const Figure> cases);

} // namespace iganet
