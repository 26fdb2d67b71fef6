#include "iganet/spline/quadrature.h"

#include <cmath>
#include <numbers>

namespace iganet {
namespace {

/// On [0, 1], by Newton's method on the Legendre polynomial.
Rule unit_gauss_rule(int n) {
    Rule rule;
    for (int i = 0; i < n; ++i) {
        double x = -std::cos(std::numbers::pi * (i + 0.75) / (n + 0.5));
        double slope = 0;
        for (int iteration = 0; iteration < 8; ++iteration) {
            double value = 1;
            double lower = 0;
            for (int k = 1; k <= n; ++k) {
                const double next = ((2 * k - 1) * x * value - (k - 1) * lower) / k;
                lower = value;
                value = next;
            }
            slope = n * (x * value - lower) / (x * x - 1);
            x -= value / slope;
        }
        rule.points.push_back((x + 1) / 2);
        rule.weights.push_back(1 / ((1 - x * x) * slope * slope));
    }
    return rule;
}

} // namespace

Rule Rule::at(std::vector<double> points) {
    std::vector<double> weights(points.size(), 1.0);
    return {std::move(points), std::move(weights)};
}

std::vector<int> shape_of(const Grid& grid) {
    std::vector<int> shape;
    shape.reserve(grid.size());
    for (const Rule& rule : grid) {
        shape.push_back(count(rule.points));
    }
    return shape;
}

std::int64_t size_of(const Grid& grid) { return product(shape_of(grid)); }

Point point_of(const Grid& grid, std::int64_t index) {
    const auto position = unflatten(index, shape_of(grid));
    Point point{};
    for (int axis = 0; axis < count(grid); ++axis) {
        point[axis] = grid[axis].points[position[axis]];
    }
    return point;
}

Rule gauss_rule(const KnotVector& axis, int points) {
    const Rule unit = unit_gauss_rule(points);
    const std::vector<double> ends = axis.breakpoints();
    Rule rule;
    for (std::size_t e = 0; e + 1 < ends.size(); ++e) {
        for (int i = 0; i < points; ++i) {
            rule.points.push_back(std::lerp(ends[e], ends[e + 1], unit.points[i]));
            rule.weights.push_back((ends[e + 1] - ends[e]) * unit.weights[i]);
        }
    }
    return rule;
}

Rule element_samples(const KnotVector& axis, int pieces) {
    return Rule::at(axis.with_degree(1).subdivided(axis.elements() * pieces).breakpoints());
}

Grid greville_grid(const TensorBasis& basis) {
    Grid grid;
    for (const KnotVector& axis : basis) {
        grid.push_back(Rule::at(axis.greville_points()));
    }
    return grid;
}

Rule even_samples(const KnotVector& axis, int points) {
    return Rule::at(KnotVector::uniform(1, points - 1, axis.low(), axis.high()).breakpoints());
}

} // namespace iganet
