#include "iganet/geometry/locator.h"

#include <algorithm>
#include <numeric>

#include "iganet/base/points.h"
#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

/// The map near a parametric point, to first order.
struct LocalMap {
    Point miss{}; ///< from the point's image to the target
    std::array<Point, max_axes> tangents{};

    [[nodiscard]] bool has_tangents() const {
        return std::ranges::all_of(tangents,
                                   [](const Point& t) { return std::isfinite(dot(t, t)); });
    }

    [[nodiscard]] Point miss_after(const Point& step) const {
        Point rest = miss;
        for (int axis = 0; axis < max_axes; ++axis) {
            rest = moved(rest, -step[axis], tangents[axis]);
        }
        return rest;
    }
};

/// The least-squares step, by Gram-Schmidt. It does not move along an axis whose tangent, up to
/// rounding, is zero or repeats the others, as on a collapsed side.
Point least_squares_step(LocalMap map) {
    const double noise = 1e-12 * length(std::ranges::max(map.tangents, {}, length));
    std::array<Point, max_axes> overlaps{};
    Point step{};
    for (int axis = 0; axis < max_axes; ++axis) {
        Point& tangent = map.tangents[axis];
        for (int earlier = 0; earlier < axis; ++earlier) {
            const Point& other = map.tangents[earlier];
            if (const double square = dot(other, other); square > 0) {
                overlaps[earlier][axis] = dot(other, tangent) / square;
                tangent = moved(tangent, -overlaps[earlier][axis], other);
            }
        }
        if (length(tangent) > noise) {
            step[axis] = dot(tangent, map.miss) / dot(tangent, tangent);
            map.miss = moved(map.miss, -step[axis], tangent);
        } else {
            tangent = {};
        }
    }
    for (int axis = max_axes - 1; axis >= 0; --axis) {
        step[axis] -= dot(overlaps[axis], step);
    }
    return step;
}

/// The Gauss-Newton step within the domain: an axis that would leave it stops at the side, and the
/// others make up for that as far as they can. Merely clamping would stall at a slanted side.
Point bounded_step(const LocalMap& map, const Point& at, const Probe& probe) {
    const Point step = least_squares_step(map);
    const Point wanted = moved(at, 1, step);
    const Point allowed = probe.clamped(wanted);
    int blocked = -1;
    double min_share = HUGE_VAL;
    for (int axis = 0; axis < max_axes; ++axis) {
        if (const double share = (allowed[axis] - at[axis]) / step[axis];
            allowed[axis] != wanted[axis] && share < min_share) {
            blocked = axis;
            min_share = share;
        }
    }
    if (blocked < 0) {
        return step;
    }
    const double to_side = allowed[blocked] - at[blocked];
    LocalMap rest = map;
    rest.miss = moved(map.miss, -to_side, map.tangents[blocked]);
    rest.tangents[blocked] = {};
    Point along_side = bounded_step(rest, at, probe);
    along_side[blocked] = to_side;
    return along_side;
}

} // namespace

std::shared_ptr<const Locator::Maps> Locator::maps_of(const Chart& chart) {
    std::vector<Expr> entries = chart.position();
    for (int axis = 0; axis < chart.axes(); ++axis) {
        std::ranges::copy(chart.tangent(axis).entries, std::back_inserter(entries));
    }
    return std::make_shared<const Maps>(Program(chart.position()), Program(entries));
}

Locator::Family::Family(const Geometry& geometry, int patch, const TensorBasis& mesh,
                        std::shared_ptr<const Maps> of_chart)
    : probes(geometry, patch),
      maps(of_chart ? std::move(of_chart) : maps_of(Chart(geometry, patch))) {
    for (int axis = 0; axis < count(probes.basis); ++axis) {
        const KnotVector& knots = probes.basis[axis];
        const int for_net = geometry.samples_per_axis(4 * knots.degree(), knots.size());
        const int for_map =
            geometry.map.empty() ? 0 : geometry.samples_per_axis(8, mesh[axis].elements());
        const int cells = std::max(for_net, for_map);
        corners.push_back(element_samples(knots, (cells - 1) / knots.elements() + 1));
    }
}

Locator::Locator(const Family& family, std::vector<double> parameters)
    : family_(&family), probe_(family.probes, std::move(parameters)) {
    const std::vector<Point> images = probe_.points(family.maps->position, family.corners);
    Index cells{};
    for (int axis = 0; axis < count(family.corners); ++axis) {
        cells[axis] = count(family.corners[axis].points) - 1;
    }
    add_nodes({}, cells, images);
    const Node& root = tree_.front();
    slack_ = 5e-5 * distance(root.low, root.high);
    rounding_ = 2e-15 * (length(root.low) + length(root.high));
}

void Locator::add_nodes(const Index& first, const Index& last, const std::vector<Point>& images) {
    Index sizes{};
    std::ranges::transform(last, first, sizes.begin(), std::minus());
    const auto longest = std::ranges::max_element(sizes) - sizes.begin();
    const int self = count(tree_);
    if (sizes[longest] == 1) {
        tree_.push_back(cell(first, images));
    } else {
        Index lower_last = last;
        Index upper_first = first;
        lower_last[longest] = upper_first[longest] = first[longest] + sizes[longest] / 2;
        tree_.emplace_back();
        add_nodes(first, lower_last, images);
        add_nodes(upper_first, last, images);
        const Node& lower = tree_[self + 1];
        const Node& upper = tree_[lower.end];
        for (int i = 0; i < max_axes; ++i) {
            tree_[self].low[i] = std::fmin(lower.low[i], upper.low[i]);
            tree_[self].high[i] = std::fmax(lower.high[i], upper.high[i]);
        }
    }
    tree_[self].end = count(tree_);
}

Locator::Node Locator::cell(const Index& index, const std::vector<Point>& images) const {
    const Grid& grid = family_->corners;
    Node node;
    for (int axis = 0; axis < count(grid); ++axis) {
        const std::vector<double>& ends = grid[axis].points;
        node.centre[axis] = std::midpoint(ends[index[axis]], ends[index[axis] + 1]);
    }
    node.centre_image = to_point(probe_.evaluate(family_->maps->position, node.centre));
    node.low = node.high = node.centre_image;
    for (int corner = 0; corner < 1 << count(grid); ++corner) {
        std::int64_t flat = 0;
        for (int axis = count(grid) - 1; axis >= 0; --axis) {
            flat = flat * count(grid[axis].points) + index[axis] + (corner >> axis & 1);
        }
        for (int i = 0; i < max_axes; ++i) {
            node.low[i] = std::fmin(node.low[i], images[flat][i]);
            node.high[i] = std::fmax(node.high[i], images[flat][i]);
        }
    }
    // A curved cell bulges between its samples.
    const Point extent = moved(node.high, -1, node.low);
    node.low = moved(node.low, -0.5, extent);
    node.high = moved(node.high, 0.5, extent);
    return node;
}

std::vector<const Locator::Node*> Locator::cells_around(const Point& target, double reach) const {
    std::vector<const Node*> cells;
    for (int next = 0; next < count(tree_);) {
        const Node& node = tree_[next];
        bool holds = true;
        for (int i = 0; i < max_axes; ++i) {
            holds = holds && target[i] >= node.low[i] - reach && target[i] <= node.high[i] + reach;
        }
        if (holds && node.end == next + 1 && std::isfinite(length(node.centre_image))) {
            cells.push_back(&node);
        }
        next = holds ? next + 1 : node.end;
    }
    std::ranges::sort(cells, {},
                      [&](const Node* node) { return distance(node->centre_image, target); });
    return cells;
}

/// Gauss-Newton with a backtracking line search.
Locator::Location Locator::approach(const Point& start, const Point& target, double reach) const {
    const auto linearise = [&](const Point& at) {
        const std::vector<double> entries = probe_.evaluate(family_->maps->linearisation, at);
        const int axes = count(family_->corners);
        const std::size_t dimension = entries.size() / (axes + 1);
        LocalMap map{moved(target, -1, to_point(std::span(entries).first(dimension)))};
        for (int axis = 0; axis < axes; ++axis) {
            map.tangents[axis] =
                to_point(std::span(entries).subspan((axis + 1) * dimension, dimension));
        }
        return map;
    };
    LocalMap map = linearise(start);
    Location best{start, length(map.miss)};
    for (int iteration = 0; iteration < 100 && best.gap > rounding_; ++iteration) {
        const Point step = bounded_step(map, best.at, probe_);
        // Outside, the predicted gain dwindles. The nearest point matters only within reach.
        const double promised = length(map.miss_after(step));
        if (std::abs(promised - best.gap) <= (promised > 10 * reach ? 0.02 : 1e-9) * best.gap) {
            break;
        }
        const double before = best.gap;
        for (int halvings = 0; halvings < 12 && best.gap == before; ++halvings) {
            const Point next = probe_.clamped(moved(best.at, std::ldexp(1, -halvings), step));
            const LocalMap there = linearise(next);
            // There is no way on from a point without tangents, such as x = 0 under sqrt(x).
            if (const double gap = length(there.miss);
                gap < before && (gap <= rounding_ || there.has_tangents())) {
                best = {next, gap};
                map = there;
            }
        }
        if (best.gap == before) {
            break;
        }
    }
    return best;
}

std::optional<Locator::Location> Locator::locate(std::span<const double> target) const {
    return nearest(to_point(target), slack_);
}

std::optional<Locator::Location> Locator::nearest(const Point& point, double reach) const {
    Location best;
    for (const Node* node : cells_around(point, reach)) {
        if (const Location found = approach(node->centre, point, reach); found.gap < best.gap) {
            best = found;
        }
        if (best.gap <= rounding_) {
            break;
        }
    }
    return best.gap <= reach ? std::optional(best) : std::nullopt;
}

} // namespace iganet
