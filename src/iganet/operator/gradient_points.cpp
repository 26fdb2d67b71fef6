#include "iganet/operator/gradient_points.h"

#include <algorithm>
#include <cmath>

#include "iganet/formula/switches.h"
#include "iganet/geometry/probe.h"

namespace iganet {
namespace {

/// How far a point is kept from the ends of an axis, as a share of its length.
constexpr double inside_margin = 1e-10;
/// The search for singular corners samples at least so many intervals along each axis.
constexpr int min_corner_search_intervals = 4;
/// A patch has a singular corner if its scaled Jacobian falls below this share of its largest.
constexpr double singular_jacobian_share = 1e-3;
/// On such a patch, only the points above this share count.
constexpr double regular_jacobian_share = 0.1;

/// The wide margin, as a share of an element.
constexpr double wide_margin = 1e-4;

double within(double point, const KnotVector& axis, bool is_wide) {
    const std::vector<double>& knots = axis.knots();
    const auto margin_in = [&](int span) {
        const double element = knots[span + 1] - knots[span];
        return std::clamp(inside_margin * (axis.high() - axis.low()),
                          is_wide ? wide_margin * element : 0, element / 100);
    };
    const auto may_kink = [&](double knot) {
        return axis.degree() == 1 || axis.multiplicity(knot) > 1;
    };
    int span = axis.first_function(point) + axis.degree();
    if (const double next = knots[span + 1]; point > next - margin_in(span) && may_kink(next)) {
        if (next == axis.high() || is_wide) {
            return next - margin_in(span);
        }
        span = axis.first_function(next) + axis.degree();
    }
    return may_kink(knots[span]) ? std::max(point, knots[span] + margin_in(span)) : point;
}

} // namespace

bool has_gradients(const std::vector<Expr>& formulas) {
    return std::ranges::any_of(symbols_in(formulas, Symbol::Kind::field), [](const Symbol& symbol) {
        return order_in_space(symbol.orders) > 0;
    });
}

Point just_inside(Point at, const TensorBasis& basis, bool is_wide) {
    for (int axis = 0; axis < count(basis); ++axis) {
        at[axis] = within(at[axis], basis[axis], is_wide);
    }
    return at;
}

Grid just_inside(Grid grid, const TensorBasis& basis, bool is_wide) {
    for (int axis = 0; axis < count(basis); ++axis) {
        for (double& point : grid[axis].points) {
            point = within(point, basis[axis], is_wide);
        }
    }
    return grid;
}

bool needs_wide_margin(const Geometry& geometry, const std::vector<Expr>& formulas) {
    return switches_with(formulas, Symbol::Kind::coordinate) &&
           std::ranges::any_of(geometry.patches, [](const Patch& patch) {
               return std::ranges::any_of(patch.basis,
                                          [](const KnotVector& axis) { return axis.degree() > 1; });
           });
}

Expr away_from_singular_corners(const Chart& chart, double least_jacobian) {
    return least_jacobian > 0
               ? call(Op::less, least_jacobian, call(Op::abs, chart.scaled_determinant()))
               : 1;
}

std::vector<double> least_regular_jacobians(const Problem& problem,
                                            const std::vector<Region>& regions) {
    ByChart<Program> sines(problem.geometry, [](const Chart& chart) {
        return Program({call(Op::abs, chart.scaled_determinant())});
    });
    const std::vector<double> middle = middle_case(problem.parameters);
    const int intervals = problem.geometry.samples_per_axis(min_corner_search_intervals, 2);
    std::vector<double> result;
    for (const Region& region : regions) {
        const Probe::Family family(problem.geometry, region.patch);
        Grid grid;
        for (const KnotVector& axis : family.basis) {
            grid.push_back(element_samples(axis, parts_of(intervals, axis.elements())));
        }
        double least = HUGE_VAL;
        double most = 0;
        const auto values =
            Probe(family, middle).evaluate_on(sines(region.patch), just_inside(grid, family.basis));
        for (const double value : values.front()) {
            least = std::fmin(least, value);
            most = std::fmax(most, value);
        }
        result.push_back(least < singular_jacobian_share * most ? regular_jacobian_share * most
                                                                : 0);
    }
    return result;
}

} // namespace iganet
