#pragma once

#include "iganet/sketch/smoothing.h"

namespace iganet {

/// A layout, and how well it serves.
struct GradedLayout {
    Layout layout;
    Grade grade;
};

/// The best of some layouts for these cases, of which the first is the middle. It tries coarse
/// ones first, and finer ones while those are poor. Its grade tells whether any was valid.
GradedLayout search_layout(const Arrangement& arrangement, std::span<const Figure> cases);

} // namespace iganet
