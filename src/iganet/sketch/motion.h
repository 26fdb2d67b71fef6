#pragma once

#include "iganet/sketch/layout.h"

namespace iganet {

/// Whether a node is free, or slides on a line.
bool is_movable(const Layout::Node& node, const Figure& figure);

/// [node]: the shortest side that ends there.
std::vector<double> local_sizes(const Layout& layout, const std::vector<Vec>& positions);

/// Combinations of the drivers that are orthonormal over some cases.
struct MotionModes {
    std::vector<std::vector<double>> values;  ///< [mode][case]
    std::vector<std::vector<double>> weights; ///< [mode][driver]
    std::vector<std::vector<Vec>> motions;    ///< [mode][node]: a first guess at that of `place`
    std::vector<std::vector<int>>
        hops; ///< [mode][node]: the sides from it to a fixed one that moves
};

/// Chooses as drivers the fewest coordinates of fixed nodes that tell where all of them are in
/// these cases, of which the first is the middle. The guess follows the boundary harmonically.
MotionModes choose_drivers(Layout& layout, std::span<const Figure> cases);

} // namespace iganet
