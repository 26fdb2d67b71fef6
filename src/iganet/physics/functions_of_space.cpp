#include "iganet/physics/functions_of_space.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/spline/spline.h"

namespace iganet {
namespace {

/// What the functions depend on, pulled back.
std::vector<Expr> arguments_of(const Problem& problem) {
    const Chart chart(problem.geometry, 0);
    return problem.is_ode()
               ? std::vector{chart.pull_back(Expr(Symbol{Symbol::Kind::coordinate, physical_time}))}
               : chart.position();
}

std::vector<double> distances_along(const Problem& problem, const Probe& probe, int axis) {
    const Program position(arguments_of(problem));
    Point at{};
    std::ranges::transform(problem.function_basis, at.begin(), [](const KnotVector& knots) {
        return std::midpoint(knots.low(), knots.high());
    });
    std::vector<double> distances;
    std::vector<double> before;
    for (const double point : problem.function_basis[axis].greville_points()) {
        at[axis] = point;
        const std::vector<double> x = probe.evaluate(position, at);
        double square = 0;
        for (int i = 0; i < count(before); ++i) {
            square += (x[i] - before[i]) * (x[i] - before[i]);
        }
        distances.push_back(before.empty() ? 0 : distances.back() + std::sqrt(square));
        before = x;
    }
    return distances;
}

} // namespace

void lay_out_functions(Problem& problem) {
    if (count_functions(problem.parameters) == 0) {
        return;
    }
    problem.function_basis = problem.mesh(0);
    if (problem.geometry.time && !problem.is_ode()) {
        problem.function_basis.pop_back();
    }
    const Probe::Family family(problem.geometry, 0);
    const Probe probe(family, middle_case(problem.parameters));
    for (int axis = 0; axis < count(problem.function_basis); ++axis) {
        const std::vector<double> distances = distances_along(problem, probe, axis);
        const bool periodic = std::ranges::count(problem.seams, axis, &Seam::axis) > 0;
        for (Parameter& parameter : problem.parameters) {
            if (parameter.function) {
                parameter.function->add_axis(problem.function_basis[axis], distances, periodic);
            }
        }
    }
}

FunctionInterpolator::FunctionInterpolator(const Problem& problem, const Expr& formula)
    : problem_(&problem), family_(problem.geometry, 0) {
    std::vector<Expr> roots = arguments_of(problem);
    roots.insert(roots.begin(), Chart(problem.geometry, 0).pull_back(formula));
    program_ = Program(roots);
    is_fixed_ = !depends_on(roots, Symbol::Kind::parameter) && !problem.geometry.has_parameters();
}

std::vector<double> FunctionInterpolator::operator()(const std::vector<double>& parameters) const {
    const Probe probe(family_, parameters);
    const Grid grid = greville_grid(problem_->function_basis);
    std::vector<double> values(size_of(grid));
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const std::vector<double> found = probe.evaluate(program_, point_of(grid, i));
        if (!std::isfinite(found[0])) {
            throw InputError(fmt::format("the formula is not a finite number at ({:.6g})",
                                         fmt::join(std::span(found).subspan(1), ", ")));
        }
        values[i] = found[0];
    }
    return Spline::interpolating(problem_->function_basis, std::move(values)).coefficients();
}

} // namespace iganet
