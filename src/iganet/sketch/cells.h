#pragma once

#include "iganet/sketch/front.h"

namespace iganet {

/// A polygon of 4, 6 or 8 nodes, and the best of the patterns that fill it with quadrilaterals.
class Cell {
public:
    /// `ring` runs anticlockwise.
    Cell(const Front& front, std::vector<int> ring, const Vec& centre);

    /// That of its patches, once their free corners have moved.
    [[nodiscard]] double cost() const { return cost_; }
    /// Adds its inner nodes to the front, and returns its quadrilaterals.
    [[nodiscard]] std::vector<std::array<int, 4>> fill(Front& front) const;

private:
    /// In positions of `points_`: the ring, a smaller copy of it, and the centre.
    using Corners = std::array<int, 4>;

    [[nodiscard]] double cost_of(const Corners& quad) const;
    void try_patterns(int first, std::vector<Corners> quads);

    struct Corner {
        Vec at;
        bool is_free = true;
        bool starts_edge = false; ///< whether the side to the next of the ring is of the front
        double ahead = 0;         ///< Front::deviation() towards that one
        double behind = 0;
    };

    std::vector<int> ring_;
    std::vector<Corner> points_;
    std::vector<Corners> quads_;
    double cost_ = HUGE_VAL;
};

} // namespace iganet
