#pragma once

#include "iganet/geometry/side.h"

/// Which entries of the patches' tensor-product arrays are identified with each other.
namespace iganet {

/// A conforming interface: two sides that match point for point.
struct Interface {
    Side first;
    Side second;
    /// Both indexed by the axes along the first side: the matching axis of the second, and whether
    /// it is reversed.
    std::array<int, 3> axes{0, 1, 2};
    std::array<bool, 3> flipped{};

    /// Whether it joins the two ends of an axis, with no axis permuted or reversed.
    [[nodiscard]] bool is_straight() const { return *this == Interface{first, first.opposite()}; }
    [[nodiscard]] bool has(const Side& side) const { return side == first || side == second; }

    bool operator==(const Interface&) const = default;
};

/// All ways to join two sides of patches with so many axes.
std::vector<Interface> orientations(const Side& first, const Side& second, int axes);

/// A degenerate side, or edge between two sides of a volume: it has no extent along `axis`.
struct Collapse {
    std::vector<Side> sides;
    int axis = 0;

    bool operator==(const Collapse&) const = default;
};

std::int64_t stride_of(const std::vector<int>& shape, int axis);

/// The entries of an array that lie on a side, or `depth` layers behind it, first axis fastest.
std::vector<std::int64_t> entries_on(const Side& side, const std::vector<int>& shape,
                                     int depth = 0);

/// Those on the first side of an interface, each with its matching entry on the second.
std::vector<std::pair<std::int64_t, std::int64_t>> matching_entries(const Interface& interface,
                                                                    const std::vector<int>& first,
                                                                    const std::vector<int>& second);

/// The first entry of each line of entries that collapses to a point.
std::vector<std::int64_t> line_starts(const Collapse& collapse, const std::vector<int>& shape);

/// [patch + 1]: where each array starts if they lie one after the other.
std::vector<std::int64_t> starts_of(const std::vector<std::vector<int>>& shapes);

/// For each entry of all arrays, its master DOF: the first of the entries merged with it.
std::vector<std::int64_t> master_dofs(const std::vector<std::vector<int>>& shapes,
                                      const std::vector<Interface>& interfaces,
                                      const std::vector<Collapse>& collapses = {});

/// A class of patch axes that run parallel along interfaces, and so need the same knots.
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
