#pragma once

#include "iganet/sketch/arrangement.h"

namespace iganet {

/// The outer edges of the rings around holes. A hole has one if nothing touches it, and if its
/// corners are blunt and point outwards.
class Rings {
public:
    /// None at all.
    Rings() = default;
    /// Both must outlive it.
    Rings(const Arrangement& arrangement, const Figure& figure);

    [[nodiscard]] bool has(int segment) const { return segment >= 0 && sides_.contains(segment); }
    /// From a point of a hole to its ring.
    [[nodiscard]] Vec offset(int segment, double t) const;
    /// Whether a point of a ring is outside its point of the hole, and clear of every other ring.
    [[nodiscard]] bool fits(int segment, double t, const Vec& point) const;
    /// The least radius of the segment's hole, or half its shortest side if it has corners.
    [[nodiscard]] double radius(int segment) const {
        return holes_.at(sides_.at(segment).loop).radius;
    }
    /// As Layout::Quad::layers: they grow in proportion to their distance from the hole.
    [[nodiscard]] const std::vector<double>& layers(int segment) const {
        return holes_.at(sides_.at(segment).loop).layers;
    }

private:
    struct HoleSide {
        int loop = 0;
        double outwards = 1;         ///< 1 if that is to the left
        std::array<Vec, 2> mitres{}; ///< what its ends add to the normal
    };
    struct Hole {
        double radius = HUGE_VAL;
        std::vector<double> layers;
    };

    void add(int loop, const std::vector<int>& segments, double area);
    [[nodiscard]] Vec normal(int segment, double t) const;

    const Arrangement* arrangement_ = nullptr;
    const Figure* figure_ = nullptr;
    std::map<int, HoleSide> sides_;
    std::map<int, Hole> holes_;
};

/// From a point to the segments of one loop or, unless `is_own`, to all others; at most `reach`.
double distance_to(const Arrangement& arrangement, const Figure& figure, const Vec& point, int loop,
                   bool is_own, double reach = HUGE_VAL);

} // namespace iganet
