#include "iganet/space/slabs.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace iganet {
namespace {

/// Fronts are not worth finding where no memory would hold the factors.
constexpr std::int64_t most_for_fronts = 500'000;

/// Each function goes by its level, which differs by at most `reach` between any two that meet.
Slabs slabs_by(const std::vector<int>& levels, int reach) {
    const int span = std::ranges::max(levels) + 1;
    // Narrow slabs would be many, and each costs a few calls.
    const int thickness =
        std::max(reach, static_cast<int>(64 * std::int64_t{span} / std::ssize(levels)));
    Slabs slabs(parts_of(span, thickness));
    for (std::int64_t position = 0; position < std::ssize(levels); ++position) {
        slabs[levels[position] / thickness].push_back(position);
    }
    std::erase(slabs, std::vector<std::int64_t>());
    return slabs;
}

/// [function]: the first and the last end of an element that it lives on.
std::vector<std::pair<int, int>> supports_of(const KnotVector& axis) {
    const std::vector<double> ends = axis.breakpoints();
    const auto number = [&](int knot) {
        return static_cast<int>(std::ranges::lower_bound(ends, axis.knots()[knot]) - ends.begin());
    };
    std::vector<std::pair<int, int>> supports;
    for (int i = 0; i < axis.size(); ++i) {
        supports.emplace_back(number(i), number(i + axis.degree() + 1));
    }
    return supports;
}

Slabs slabs_along(const Space& space, int axis) {
    std::vector<int> levels;
    for (int field = 0; field < count(space.fields()); ++field) {
        for (int patch = 0; patch < space.patches(); ++patch) {
            const TensorBasis& basis = space.basis(patch, field);
            const auto supports = supports_of(basis[axis]);
            const std::int64_t stride = stride_of(shape_of(basis), axis);
            for (std::int64_t i = 0, size = space.fields()[field].components * size_of(basis);
                 i < size; ++i) {
                levels.push_back(supports[i / stride % count(supports)].first);
            }
        }
    }
    return slabs_by(levels, space.mesh(0)[axis].degree());
}

/// The corners of all elements in space; those of one element are neighbours.
class VertexGraph {
public:
    VertexGraph(const Problem& problem, const Space& space) {
        for (int patch = 0; patch < space.patches(); ++patch) {
            std::vector<int>& shape = shapes_.emplace_back();
            for (const KnotVector& axis : space.mesh_in_space(patch)) {
                shape.push_back(axis.elements() + 1);
            }
        }
        starts_ = starts_of(shapes_);
        leaders_ = glued_leaders(shapes_, problem.interfaces(), problem.geometry.collapses);
        neighbours_.resize(leaders_.size());
        for (int patch = 0; patch < space.patches(); ++patch) {
            for (std::int64_t i = 0; i < product(shapes_[patch]); ++i) {
                Ranges around{};
                for (int axis = 0; const int index : unflatten(i, shapes_[patch])) {
                    around[axis++] = {index - 1, index + 1};
                }
                std::ranges::copy(within(patch, around),
                                  std::back_inserter(neighbours_[leaders_[starts_[patch] + i]]));
            }
        }
    }

    using Ranges = std::array<std::pair<int, int>, max_axes>;

    /// The vertices of a patch whose indices lie in closed ranges.
    [[nodiscard]] std::vector<std::int64_t> within(int patch, const Ranges& ranges) const {
        const std::vector<int>& shape = shapes_[patch];
        std::vector<std::int64_t> found = {starts_[patch]};
        for (int axis = 0; axis < count(shape); ++axis) {
            for (const std::int64_t start : std::exchange(found, {})) {
                for (int i = std::max(0, ranges[axis].first);
                     i <= std::min(ranges[axis].second, shape[axis] - 1); ++i) {
                    found.push_back(start + i * stride_of(shape, axis));
                }
            }
        }
        std::ranges::transform(found, found.begin(), [&](std::int64_t i) { return leaders_[i]; });
        return found;
    }

    [[nodiscard]] std::vector<std::int64_t> on(const Side& side) const {
        std::vector<std::int64_t> found = entries_on(side, shapes_[side.patch]);
        std::ranges::transform(found, found.begin(),
                               [&](std::int64_t i) { return leaders_[starts_[side.patch] + i]; });
        return found;
    }

    /// The vertices by their distance from some. Pieces that those do not reach follow.
    [[nodiscard]] std::vector<std::vector<std::int64_t>>
    fronts(std::vector<std::int64_t> next) const {
        std::vector<std::vector<std::int64_t>> result;
        std::vector<bool> seen(leaders_.size());
        for (std::size_t unseen = 0; unseen < leaders_.size();) {
            std::vector<std::int64_t> front;
            for (const std::int64_t vertex : std::exchange(next, {})) {
                if (!seen[vertex]) {
                    seen[vertex] = true;
                    front.push_back(vertex);
                    next.insert(next.end(), neighbours_[vertex].begin(), neighbours_[vertex].end());
                }
            }
            if (front.empty()) {
                next.push_back(leaders_[unseen++]);
            } else {
                result.push_back(std::move(front));
            }
        }
        return result;
    }

    [[nodiscard]] std::size_t size() const { return leaders_.size(); }

private:
    std::vector<std::vector<int>> shapes_;
    std::vector<std::int64_t> starts_;
    std::vector<std::int64_t> leaders_;
    std::vector<std::vector<std::int64_t>> neighbours_;
};

/// [vertex]: its distance from the far end of the domain, or from a side if that is narrower.
std::vector<int> narrowest_distances(const VertexGraph& graph, const Geometry& geometry) {
    Slabs best = graph.fronts(graph.fronts({0}).back());
    const std::vector<Side> sides = geometry.outer_sides();
    for (std::size_t i = 0; i < sides.size(); i += parts_of<std::size_t>(sides.size(), 8)) {
        Slabs fronts = graph.fronts(graph.fronts(graph.on(sides[i])).back());
        if (width_of(fronts) < width_of(best)) {
            best = std::move(fronts);
        }
    }
    std::vector<int> distances(graph.size());
    for (int level = 0; level < count(best); ++level) {
        for (const std::int64_t vertex : best[level]) {
            distances[vertex] = level;
        }
    }
    return distances;
}

/// Each function goes by the nearest vertex that it, or a copy of it, touches.
Slabs slabs_in_fronts(const Problem& problem, const Space& space) {
    const VertexGraph graph(problem, space);
    const std::vector<int> distances = narrowest_distances(graph, problem.geometry);
    std::vector<int> levels;
    int reach = 1;
    for (int field = 0; field < count(space.fields()); ++field) {
        const std::vector<std::vector<int>> shapes = space.shapes_in_space(field);
        for (int patch = 0; patch < space.patches(); ++patch) {
            std::vector<std::vector<std::pair<int, int>>> supports;
            for (int axis = 0; axis < count(shapes[patch]); ++axis) {
                supports.push_back(supports_of(space.basis(patch, field)[axis]));
                reach = std::max(reach, space.mesh(patch)[axis].degree());
            }
            std::vector<int> own(product(shapes[patch]), INT_MAX);
            for (std::int64_t i = 0; i < std::ssize(own); ++i) {
                VertexGraph::Ranges support{};
                for (int axis = 0; axis < count(supports); ++axis) {
                    support[axis] = supports[axis][unflatten(i, shapes[patch])[axis]];
                }
                for (const std::int64_t vertex : graph.within(patch, support)) {
                    own[i] = std::min(own[i], distances[vertex]);
                }
            }
            for (std::size_t i = 0; i < space.patch_to_global(patch, field).size();
                 i += own.size()) {
                levels.insert(levels.end(), own.begin(), own.end());
            }
        }
    }
    for (const Joint& joint : space.joints()) {
        const int least = levels[std::ranges::min(joint.positions, {},
                                                  [&](std::int64_t i) { return levels[i]; })];
        for (const std::int64_t position : joint.positions) {
            levels[position] = least;
        }
    }
    return slabs_by(levels, reach);
}

} // namespace

Slabs cut_into_slabs(const Problem& problem, const Space& space) {
    Slabs best = slabs_by(std::vector<int>(space.size()), 1);
    const auto offer = [&](Slabs slabs) {
        if (width_of(slabs) < width_of(best)) {
            best = std::move(slabs);
        }
    };
    const bool joined = problem.is_glued() || !space.joints().empty();
    for (int axis = joined ? problem.geometry.axes() : 0; axis < count(space.mesh(0)); ++axis) {
        if (!problem.wraps(axis)) {
            offer(slabs_along(space, axis));
        }
    }
    if (joined && space.size() < most_for_fronts) {
        offer(slabs_in_fronts(problem, space));
    }
    return best;
}

std::int64_t width_of(const Slabs& slabs) {
    return std::ssize(*std::ranges::max_element(slabs, {}, &Slabs::value_type::size));
}

} // namespace iganet
