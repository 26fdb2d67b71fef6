#pragma once

#include "iganet/base/axes.h"
#include "iganet/spline/knots.h"

namespace iganet {

/// Increasing points along one axis, with their weights.
struct Rule {
    std::vector<double> points;
    std::vector<double> weights;

    /// Sample points, not a quadrature rule: each has weight 1.
    static Rule at(std::vector<double> points);

    auto operator<=>(const Rule&) const = default;
};

/// The tensor product of one rule per axis. Its points are numbered with the first axis fastest.
using Grid = std::vector<Rule>;

std::vector<int> shape_of(const Grid& grid);
std::int64_t size_of(const Grid& grid);
Point point_of(const Grid& grid, std::int64_t index);

/// `points` Gauss-Legendre points in each element: exact up to degree 2 points - 1.
Rule gauss_rule(const KnotVector& axis, int points);

/// The breakpoints after each element is split into `pieces`.
Rule element_samples(const KnotVector& axis, int pieces);

Grid greville_grid(const TensorBasis& basis);

/// `points` equally spaced points, ends included.
Rule even_samples(const KnotVector& axis, int points);

} // namespace iganet
