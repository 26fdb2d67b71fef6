#include "iganet/geometry/connectivity.h"

#include <map>

#include "iganet/base/disjoint_sets.h"

namespace iganet {

std::vector<Interface> orientations(const Side& first, const Side& second, int axes) {
    std::vector<Interface> result;
    std::array order{0, 1, 2};
    do {
        for (int flips = 0; order[first.axis] == second.axis && flips < 1 << axes; ++flips) {
            if ((flips >> first.axis & 1) == 0) {
                result.push_back(
                    {first, second, order, {(flips & 1) != 0, (flips & 2) != 0, (flips & 4) != 0}});
            }
        }
    } while (std::next_permutation(order.begin(), order.begin() + axes));
    return result;
}

std::int64_t stride_of(const std::vector<int>& shape, int axis) {
    return product(std::span(shape).first(axis));
}

std::vector<std::int64_t> entries_on(const Side& side, const std::vector<int>& shape, int depth) {
    const std::int64_t stride = stride_of(shape, side.axis);
    const int size = shape[side.axis];
    const std::int64_t layer = side.high ? size - 1 - depth : depth;
    std::vector<std::int64_t> entries(product(shape) / size);
    for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
        entries[i] = (i / stride * size + layer) * stride + i % stride;
    }
    return entries;
}

std::vector<std::pair<std::int64_t, std::int64_t>>
matching_entries(const Interface& interface, const std::vector<int>& first,
                 const std::vector<int>& second) {
    const Side& other = interface.second;
    const std::int64_t layer =
        other.high ? (second[other.axis] - 1) * stride_of(second, other.axis) : 0;
    std::vector<std::pair<std::int64_t, std::int64_t>> pairs;
    for (const std::int64_t entry : entries_on(interface.first, first)) {
        const auto index = unflatten(entry, first);
        std::int64_t match = layer;
        for (int axis = 0; axis < count(first); ++axis) {
            if (axis != interface.first.axis) {
                match += (interface.flipped[axis] ? first[axis] - 1 - index[axis] : index[axis]) *
                         stride_of(second, interface.axes[axis]);
            }
        }
        pairs.emplace_back(entry, match);
    }
    return pairs;
}

std::vector<std::int64_t> line_starts(const Collapse& collapse, const std::vector<int>& shape) {
    std::vector<std::int64_t> starts = entries_on({0, collapse.axis, false}, shape);
    for (const Side& side : collapse.sides) {
        std::erase_if(starts, [&](std::int64_t entry) {
            return unflatten(entry, shape)[side.axis] != (side.high ? shape[side.axis] - 1 : 0);
        });
    }
    return starts;
}

std::vector<std::int64_t> starts_of(const std::vector<std::vector<int>>& shapes) {
    std::vector<std::int64_t> starts = {0};
    for (const std::vector<int>& shape : shapes) {
        starts.push_back(starts.back() + product(shape));
    }
    return starts;
}

std::vector<std::int64_t> master_dofs(const std::vector<std::vector<int>>& shapes,
                                      const std::vector<Interface>& interfaces,
                                      const std::vector<Collapse>& collapses) {
    const std::vector<std::int64_t> starts = starts_of(shapes);
    DisjointSets sets(starts.back());
    for (const Interface& interface : interfaces) {
        const int first = interface.first.patch;
        const int second = interface.second.patch;
        for (const auto& [here, there] :
             matching_entries(interface, shapes[first], shapes[second])) {
            sets.join(starts[first] + here, starts[second] + there);
        }
    }
    for (const Collapse& collapse : collapses) {
        const int patch = collapse.sides.front().patch;
        const std::int64_t stride = stride_of(shapes[patch], collapse.axis);
        for (const std::int64_t start : line_starts(collapse, shapes[patch])) {
            for (int i = 1; i < shapes[patch][collapse.axis]; ++i) {
                sets.join(starts[patch] + start, starts[patch] + start + i * stride);
            }
        }
    }
    return sets.masters();
}

std::vector<AxisClass> axis_classes(int patches, int axes,
                                    const std::vector<Interface>& interfaces) {
    // Each axis is there twice: forwards, and then backwards.
    const auto node = [axes](int patch, int axis, bool backwards) {
        return 2 * (patch * axes + axis) + (backwards ? 1 : 0);
    };
    DisjointSets sets(node(patches, 0, false));
    for (const auto& [first, second, along, flipped] : interfaces) {
        for (int axis = 0; axis < axes; ++axis) {
            for (const bool backwards : {false, true}) {
                if (axis != first.axis) {
                    sets.join(node(first.patch, axis, backwards),
                              node(second.patch, along[axis], backwards != flipped[axis]));
                }
            }
        }
    }
    std::map<std::int64_t, AxisClass> by_master;
    for (int patch = 0; patch < patches; ++patch) {
        for (int axis = 0; axis < axes; ++axis) {
            const std::int64_t master = sets.master(node(patch, axis, false));
            AxisClass& own = by_master[master / 2];
            own.members.push_back({patch, axis, master % 2 == 1});
            own.mirrored = master == sets.master(node(patch, axis, true));
        }
    }
    std::vector<AxisClass> classes;
    for (auto& [master, own] : by_master) {
        classes.push_back(std::move(own));
    }
    return classes;
}

} // namespace iganet
