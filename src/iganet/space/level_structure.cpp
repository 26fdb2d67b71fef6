#include "iganet/space/level_structure.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace iganet {
namespace {

/// A breadth-first search is not worth doing where no memory would hold the factors.
constexpr std::int64_t max_for_breadth_first = 500'000;

/// Groups the functions by distance, which differs by at most `reach` between any two that overlap.
LevelStructure levels_by(const std::vector<int>& distances, int reach) {
    const int span = std::ranges::max(distances) + 1;
    // Narrow levels would be many, and each costs a few calls.
    const int thickness =
        std::max(reach, static_cast<int>(64 * std::int64_t{span} / std::ssize(distances)));
    LevelStructure levels(parts_of(span, thickness));
    for (std::int64_t position = 0; position < std::ssize(distances); ++position) {
        levels[distances[position] / thickness].push_back(position);
    }
    std::erase(levels, std::vector<std::int64_t>());
    return levels;
}

/// [function]: the first and the last breakpoint of its support.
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

LevelStructure levels_along(const Space& space, int axis) {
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
    return levels_by(levels, space.mesh(0)[axis].degree());
}

/// The vertices of the mesh in space; those of one element are adjacent.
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
        masters_ = master_dofs(shapes_, problem.interfaces(), problem.geometry.collapses);
        neighbours_.resize(masters_.size());
        for (int patch = 0; patch < space.patches(); ++patch) {
            for (std::int64_t i = 0; i < product(shapes_[patch]); ++i) {
                Ranges around{};
                for (int axis = 0; const int index : unflatten(i, shapes_[patch])) {
                    around[axis++] = {index - 1, index + 1};
                }
                std::ranges::copy(within(patch, around),
                                  std::back_inserter(neighbours_[masters_[starts_[patch] + i]]));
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
        std::ranges::transform(found, found.begin(), [&](std::int64_t i) { return masters_[i]; });
        return found;
    }

    [[nodiscard]] std::vector<std::int64_t> on(const Side& side) const {
        std::vector<std::int64_t> found = entries_on(side, shapes_[side.patch]);
        std::ranges::transform(found, found.begin(),
                               [&](std::int64_t i) { return masters_[starts_[side.patch] + i]; });
        return found;
    }

    /// Breadth-first search from the vertices `next`. Components that it does not reach follow.
    [[nodiscard]] std::vector<std::vector<std::int64_t>>
    fronts(std::vector<std::int64_t> next) const {
        std::vector<std::vector<std::int64_t>> result;
        std::vector<bool> seen(masters_.size());
        for (std::size_t unseen = 0; unseen < masters_.size();) {
            std::vector<std::int64_t> front;
            for (const std::int64_t vertex : std::exchange(next, {})) {
                if (!seen[vertex]) {
                    seen[vertex] = true;
                    front.push_back(vertex);
                    next.insert(next.end(), neighbours_[vertex].begin(), neighbours_[vertex].end());
                }
            }
            if (front.empty()) {
                next.push_back(masters_[unseen++]);
            } else {
                result.push_back(std::move(front));
            }
        }
        return result;
    }

    [[nodiscard]] std::size_t size() const { return masters_.size(); }

private:
    std::vector<std::vector<int>> shapes_;
    std::vector<std::int64_t> starts_;
    std::vector<std::int64_t> masters_;
    std::vector<std::vector<std::int64_t>> neighbours_;
};

/// [vertex]: its distance from the last level of a first search, as for a pseudo-peripheral root.
/// That search starts at a vertex or at a side, whichever gives narrower levels.
std::vector<int> narrowest_distances(const VertexGraph& graph, const Geometry& geometry) {
    LevelStructure best = graph.fronts(graph.fronts({0}).back());
    const std::vector<Side> sides = geometry.outer_sides();
    for (std::size_t i = 0; i < sides.size(); i += parts_of<std::size_t>(sides.size(), 8)) {
        LevelStructure fronts = graph.fronts(graph.fronts(graph.on(sides[i])).back());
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

/// A function has the least distance of any vertex in its support; a shared DOF, of all its copies.
LevelStructure breadth_first_levels(const Problem& problem, const Space& space) {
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
            const std::int64_t size =
                space.fields()[field].components * size_of(space.basis(patch, field));
            for (std::int64_t i = 0; i < size; i += std::ssize(own)) {
                levels.insert(levels.end(), own.begin(), own.end());
            }
        }
    }
    for (const SharedDof& shared_dof : space.shared_dofs()) {
        const int least = levels[std::ranges::min(shared_dof.positions, {},
                                                  [&](std::int64_t i) { return levels[i]; })];
        for (const std::int64_t position : shared_dof.positions) {
            levels[position] = least;
        }
    }
    return levels_by(levels, reach);
}

} // namespace

LevelStructure narrowest_level_structure(const Problem& problem, const Space& space) {
    LevelStructure best = levels_by(std::vector<int>(space.size()), 1);
    const auto offer = [&](LevelStructure levels) {
        if (width_of(levels) < width_of(best)) {
            best = std::move(levels);
        }
    };
    const bool joined = problem.has_shared_dofs() || !space.shared_dofs().empty();
    for (int axis = joined ? problem.geometry.axes() : 0; axis < count(space.mesh(0)); ++axis) {
        if (!problem.is_periodic_axis(axis)) {
            offer(levels_along(space, axis));
        }
    }
    if (joined && space.size() < max_for_breadth_first) {
        offer(breadth_first_levels(problem, space));
    }
    return best;
}

std::int64_t width_of(const LevelStructure& levels) {
    return std::ssize(*std::ranges::max_element(levels, {}, &LevelStructure::value_type::size));
}

} // namespace iganet
