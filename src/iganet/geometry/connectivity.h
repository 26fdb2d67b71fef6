#pragma once

#include "iganet/geometry/side.h"

/// Which entries of tensor-product arrays, one for each patch, are one and the same.
namespace iganet {

/// Two sides that are joined point for point.
struct Interface {
    Side first;
    Side second;
    /// Both by the axes along the first side: that of the second, and whether it runs the other
    /// way.
    std::array<int, 3> axes{0, 1, 2};
    std::array<bool, 3> flipped{};

    /// Whether it joins the two ends of an axis, and turns nothing.
    [[nodiscard]] bool is_straight() const { return *this == Interface{first, first.opposite()}; }
    [[nodiscard]] bool has(const Side& side) const { return side == first || side == second; }

    bool operator==(const Interface&) const = default;
};

/// All ways to join two sides of patches with so many axes.
std::vector<Interface> orientations(const Side& first, const Side& second, int axes);

/// A side, or the edge where two sides of a volume meet, that has no extent along an axis.
struct Collapse {
    std::vector<Side> sides;
    int axis = 0;

    bool operator==(const Collapse&) const = default;
};

std::int64_t stride_of(const std::vector<int>& shape, int axis);

/// The entries of an array that lie on a side, or `depth` layers behind it, first axis fastest.
std::vector<std::int64_t> entries_on(const Side& side, const std::vector<int>& shape,
                                     int depth = 0);

/// Those on the first side of an interface, each with its twin on the second.
std::vector<std::pair<std::int64_t, std::int64_t>> matching_entries(const Interface& interface,
                                                                    const std::vector<int>& first,
                                                                    const std::vector<int>& second);

/// The low ends of the lines of entries that a collapse draws together.
std::vector<std::int64_t> line_starts(const Collapse& collapse, const std::vector<int>& shape);

/// [patch + 1]: where each array starts if they lie one after the other.
std::vector<std::int64_t> starts_of(const std::vector<std::vector<int>>& shapes);

/// For each entry of all arrays, the first that is the same.
std::vector<std::int64_t> master_dofs(const std::vector<std::vector<int>>& shapes,
                                      const std::vector<Interface>& interfaces,
                                      const std::vector<Collapse>& collapses = {});

/// Axes that run side by side along interfaces, and so need the same knots.
struct AxisClass {
    struct Member {
        int patch = 0;
        int axis = 0;
        bool flipped = false; ///< against the first member
    };

    std::vector<Member> members;
    bool mirrored = false; ///< whether it also meets itself backwards, as across a Moebius strip
};

std::vector<AxisClass> axis_classes(int patches, int axes,
                                    const std::vector<Interface>& interfaces);

} // namespace iganet
