#include "iganet/sketch/coons.h"

namespace iganet {
namespace {

/// The corners of each side, in the direction of its axis.
constexpr std::array<std::array<int, 2>, 4> side_ends = {{{0, 1}, {1, 2}, {3, 2}, {0, 3}}};

template <class T, class Paths>
std::array<Nurbs<T>, 4> shapes_along_axes(const Layout::Quad& quad, const Paths& path) {
    const auto& sides = quad.sides;
    return {sides[0].shape<T>(path), sides[1].shape<T>(path), sides[2].reversed().shape<T>(path),
            sides[3].reversed().shape<T>(path)};
}

KnotVector common_knots(const KnotVector& first, const KnotVector& second) {
    const int degree = std::max(first.degree(), second.degree());
    return first.with_degree(degree).merged(second.with_degree(degree));
}

/// Between two lines, the sign of the Jacobian is that at the ends.
std::vector<double> lattice_for(const Nurbs<double>& first, const Nurbs<double>& second,
                                int density) {
    if (first.knots.size() == 2 && second.knots.size() == 2) {
        return {0, 1};
    }
    const KnotVector knots = common_knots(first.knots, second.knots);
    return knots.subdivided(density * (2 + 2 * knots.elements())).breakpoints();
}

/// The numerator and the weight of a side's shape, and their derivatives.
struct SidePoint {
    std::pair<Vec, double> value;
    std::pair<Vec, double> slope;
};

CoonsStencil stencil_at(const std::array<double, 2>& at, const std::array<SidePoint, 4>& sides) {
    // [value, along u, along v]. Each side takes half of the bilinear part off its own.
    std::array<std::array<Vec, 4>, 3> numerators{};
    std::array<double, 3> weight{};
    for (int side = 0; side < 4; ++side) {
        const int axis = side % 2;
        const double rise = side == 1 || side == 2 ? 1 : -1;
        const double blend = rise > 0 ? at[1 - axis] : 1 - at[1 - axis];
        const auto add = [&](int order, double factor, const Vec& numerator, double own) {
            numerators[order][side_ends[side][0]] += factor * (Vec{own, 0} - numerator);
            numerators[order][side_ends[side][1]] += factor * numerator;
            weight[order] += factor * own;
        };
        const auto& [value, slope] = sides[side];
        add(0, blend, value.first - Vec{at[axis] / 2, 0}, value.second - 0.5);
        add(1 + axis, blend, slope.first - Vec{0.5, 0}, slope.second);
        add(2 - axis, rise, value.first - Vec{at[axis] / 2, 0}, value.second - 0.5);
    }
    CoonsStencil stencil;
    for (int corner = 0; corner < 4; ++corner) {
        const Vec share = numerators[0][corner] / weight[0];
        stencil.along_u[corner] = (numerators[1][corner] - weight[1] * share) / weight[0];
        stencil.along_v[corner] = (numerators[2][corner] - weight[2] * share) / weight[0];
    }
    return stencil;
}

struct Weighted {
    VecFormula numerator;
    Expr weight;
};

Weighted mixed(const Weighted& a, const Weighted& b, double share) {
    return share == 1 ? b
                      : Weighted{between(a.numerator, b.numerator, Expr(share)),
                                 a.weight + share * (b.weight - a.weight)};
}

} // namespace

std::vector<CoonsStencil> stencils_of(const Layout::Quad& quad, const Figure& figure, int density) {
    const auto shapes = shapes_along_axes<double>(
        quad, [&](int segment) -> const Path<double>& { return figure.path(segment); });
    const std::array lattice = {lattice_for(shapes[0], shapes[2], density),
                                lattice_for(shapes[3], shapes[1], density)};
    std::array<std::vector<SidePoint>, 4> points;
    for (int side = 0; side < 4; ++side) {
        for (const double t : lattice[side % 2]) {
            points[side].push_back(
                {shapes[side].homogeneous(t, 0), shapes[side].homogeneous(t, 1)});
        }
    }
    std::vector<CoonsStencil> stencils;
    for (int j = 0; j < count(lattice[1]); ++j) {
        for (int i = 0; i < count(lattice[0]); ++i) {
            CoonsStencil& stencil = stencils.emplace_back(
                stencil_at({lattice[0][i], lattice[1][j]},
                           {points[0][i], points[1][j], points[2][i], points[3][j]}));
            const auto on_segment = [&](int axis, int index, int low, int high) {
                return (index == 0 && quad.sides[low].is_on_segment) ||
                       (index + 1 == count(lattice[axis]) && quad.sides[high].is_on_segment);
            };
            if (on_segment(0, i, 3, 1) && on_segment(1, j, 0, 2)) {
                stencil.given = (i == 0) == (j == 0) ? 1 : -1;
            }
            stencil.is_on_hole = j == 0 && quad.layers.size() > 1;
        }
    }
    return stencils;
}

std::vector<Patch> coons_patches(const Layout::Quad& quad, const std::vector<VecFormula>& positions,
                                 const Arrangement& arrangement) {
    const auto shapes = shapes_along_axes<Expr>(quad, [&](int segment) -> const Path<Expr>& {
        return arrangement.segments()[segment].path;
    });
    const TensorBasis basis = {common_knots(shapes[0].knots, shapes[2].knots),
                               common_knots(shapes[3].knots, shapes[1].knots)};
    std::array<std::vector<Weighted>, 4> sides;
    for (int side = 0; side < 4; ++side) {
        const Nurbs<Expr> shape = shapes[side].in_basis(basis[side % 2]);
        const VecFormula& first = positions[quad.nodes[side_ends[side][0]]];
        const VecFormula& last = positions[quad.nodes[side_ends[side][1]]];
        sides[side] = {{first, 1}};
        for (int i = 1; i + 1 < count(shape.weights); ++i) {
            sides[side].push_back({shape.weights[i] * first + shape.numerators[i] * (last - first),
                                   shape.weights[i]});
        }
        sides[side].push_back({last, 1});
    }
    const std::vector<double> u = basis[0].greville_points();
    const std::vector<double> v = basis[1].greville_points();
    // `share` differs from v[j] only between the layers of a ring, which is ruled.
    const auto net = [&](int i, int j, double share) {
        Weighted ruled = mixed(sides[0][i], sides[2][i], share);
        if (j == 0 || j + 1 == count(v)) {
            return ruled;
        }
        Weighted across = mixed(sides[3][j], sides[1][j], u[i]);
        if (i == 0 || i + 1 == count(u)) {
            return across;
        }
        const Weighted bilinear = mixed(mixed(sides[0].front(), sides[0].back(), u[i]),
                                        mixed(sides[2].front(), sides[2].back(), u[i]), share);
        return Weighted{ruled.numerator + across.numerator - bilinear.numerator,
                        ruled.weight + (across.weight - 1)};
    };
    std::vector<Patch> patches;
    double start = 0;
    for (const double end : quad.layers.empty() ? std::vector{1.0} : quad.layers) {
        Patch& patch = patches.emplace_back(basis, 2);
        for (int j = 0; j < count(v); ++j) {
            for (int i = 0; i < count(u); ++i) {
                const auto [numerator, weight] = net(i, j, std::lerp(start, end, v[j]));
                patch.points.insert(patch.points.end(),
                                    {numerator.x / weight, numerator.y / weight});
                patch.weights.push_back(weight);
            }
        }
        if (std::ranges::all_of(patch.weights, [](const Expr& weight) { return weight.is(1); })) {
            patch.weights.clear();
        }
        start = end;
    }
    return patches;
}

} // namespace iganet
