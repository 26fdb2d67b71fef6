#include "iganet/physics/functions_of_space.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/base/points.h"
#include "iganet/spline/spline.h"

namespace iganet {
namespace {

/// What the functions depend on, pulled back.
std::vector<Expr> arguments_of(const Problem& problem, int patch) {
    const Chart chart(problem.geometry, patch);
    return problem.is_ode()
               ? std::vector{chart.pull_back(Expr(Symbol{Symbol::Kind::coordinate, physical_time}))}
               : chart.position();
}

std::vector<double> distances_along(const Problem& problem, const Probe& probe, int axis) {
    const Program position(arguments_of(problem, 0));
    Point at{};
    std::ranges::transform(problem.function_bases[0], at.begin(), [](const KnotVector& knots) {
        return std::midpoint(knots.low(), knots.high());
    });
    std::vector<double> distances;
    std::vector<double> before;
    for (const double point : problem.function_bases[0][axis].greville_points()) {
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

/// Values at the Greville points of all patches become coefficients.
void interpolate_patches(const std::vector<TensorBasis>& bases, std::span<double> values) {
    for (const TensorBasis& basis : bases) {
        const std::span<double> own = values.first(size_of(basis));
        std::ranges::copy(Spline::interpolating(basis, {own.begin(), own.end()}).coefficients(),
                          own.begin());
        values = values.subspan(own.size());
    }
}

void lay_out_along_axes(const Problem& problem, RandomField& function) {
    const Probe::Family family(problem.geometry, 0);
    const Probe probe(family, middle_case(problem.parameters));
    for (int axis = 0; axis < count(problem.function_bases[0]); ++axis) {
        function.add_axis(problem.function_bases[0][axis], distances_along(problem, probe, axis),
                          problem.wraps(axis));
    }
}

void lay_out_through_space(const Problem& problem, RandomField& function) {
    std::vector<Point> points;
    for (int patch = 0; patch < count(problem.function_bases); ++patch) {
        const Probe::Family family(problem.geometry, patch);
        const Probe probe(family, middle_case(problem.parameters));
        const Program position(arguments_of(problem, patch));
        const Grid grid = greville_grid(problem.function_bases[patch]);
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            points.push_back(to_point(probe.evaluate(position, point_of(grid, i))));
        }
    }
    function.set_points(points, std::bind_front(interpolate_patches, problem.function_bases));
}

std::vector<double> in_other_bases(std::span<const double> coefficients,
                                   const std::vector<TensorBasis>& from,
                                   const std::vector<TensorBasis>& to) {
    std::vector<double> values;
    for (int patch = 0; patch < count(from); ++patch) {
        const Grid grid = greville_grid(to[patch]);
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            values.push_back(evaluate(from[patch], coefficients, point_of(grid, i)));
        }
        coefficients = coefficients.subspan(size_of(from[patch]));
    }
    interpolate_patches(to, values);
    return values;
}

} // namespace

void lay_out_functions(Problem& problem) {
    if (count_functions(problem.parameters) == 0) {
        return;
    }
    problem.function_bases = problem.meshes();
    for (TensorBasis& basis : problem.function_bases) {
        if (problem.geometry.time && !problem.is_ode()) {
            basis.pop_back();
        }
    }
    const bool is_product = !problem.is_glued() && problem.geometry.collapses.empty();
    for (Parameter& parameter : problem.parameters) {
        if (parameter.function) {
            RandomField laid_out(parameter.function->length(), parameter.function->deviation());
            (is_product ? lay_out_along_axes : lay_out_through_space)(problem, laid_out);
            parameter.function = std::move(laid_out);
        }
    }
}

FunctionInterpolator::FunctionInterpolator(const Problem& problem, const Expr& formula)
    : problem_(&problem), is_fixed_(!problem.geometry.has_parameters()) {
    for (int patch = 0; patch < count(problem.geometry.patches); ++patch) {
        std::vector<Expr> roots = arguments_of(problem, patch);
        roots.insert(roots.begin(), Chart(problem.geometry, patch).pull_back(formula));
        families_.emplace_back(problem.geometry, patch);
        programs_.emplace_back(roots);
        is_fixed_ = is_fixed_ && !depends_on(roots, Symbol::Kind::parameter);
    }
}

std::vector<double> FunctionInterpolator::operator()(const std::vector<double>& parameters) const {
    std::vector<double> values;
    for (int patch = 0; patch < count(families_); ++patch) {
        const Probe probe(families_[patch], parameters);
        const Grid grid = greville_grid(problem_->function_bases[patch]);
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            const std::vector<double> found = probe.evaluate(programs_[patch], point_of(grid, i));
            if (!std::isfinite(found[0])) {
                throw InputError(fmt::format("the formula is not a finite number at ({:.6g})",
                                             fmt::join(std::span(found).subspan(1), ", ")));
            }
            values.push_back(found[0]);
        }
    }
    interpolate_patches(problem_->function_bases, values);
    return values;
}

double FunctionInterpolator::miss(const std::vector<double>& parameters,
                                  std::span<const double> coefficients) const {
    double gap = 0;
    double size = 0;
    for (int patch = 0; patch < count(families_); ++patch) {
        const TensorBasis& basis = problem_->function_bases[patch];
        const Probe probe(families_[patch], parameters);
        Grid grid;
        for (const KnotVector& axis : basis) {
            grid.push_back(gauss_rule(axis, 2));
        }
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            const double value = probe.evaluate(programs_[patch], point_of(grid, i))[0];
            gap += std::pow(value - evaluate(basis, coefficients, point_of(grid, i)), 2);
            size += value * value;
        }
        coefficients = coefficients.subspan(size_of(basis));
    }
    return gap == 0 ? 0 : std::sqrt(gap / size);
}

CaseTable convert_cases(const CaseTable& cases, const Problem& from, const Problem& to,
                        const FunctionFormulas& formulas) {
    const int parameters = count(to.parameters);
    std::map<int, FunctionInterpolator> interpolators;
    for (const auto& [index, formula] : formulas) {
        interpolators.try_emplace(index, to, formula);
    }
    CaseTable result;
    for (std::int64_t index = 0; index < cases.cases; ++index) {
        const std::vector<double> given = cases.row(index);
        std::vector<double> row = given;
        row.resize(coefficient_column(to.parameters, parameters));
        if (shapes_of(to.parameters) != shapes_of(from.parameters)) {
            set_shape(to.parameters, static_cast<int>(given[parameters - 1]), row);
        }
        for (int i = 0; i < parameters; ++i) {
            if (to.parameters[i].function) {
                set_function(to.parameters, i,
                             formulas.contains(i)
                                 ? interpolators.at(i)(row)
                                 : in_other_bases(std::span(given).subspan(
                                                      coefficient_column(from.parameters, i)),
                                                  from.function_bases, to.function_bases),
                             row);
            }
        }
        result.append(row);
    }
    return result;
}

} // namespace iganet
