#include "iganet/physics/functions_of_space.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/points.h"
#include "iganet/base/resources.h"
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
                          problem.is_periodic_axis(axis));
    }
}

/// Where the Greville points of all patches lie in the middle case; with a `share` below 1, about
/// that fraction of them.
std::vector<Point> greville_positions(const Problem& problem, double share = 1) {
    const Draws draws(0, Purpose::screening);
    std::vector<Point> points;
    for (int patch = 0; patch < count(problem.function_bases); ++patch) {
        const Probe::Family family(problem.geometry, patch);
        const Probe probe(family, middle_case(problem.parameters));
        const Program position(arguments_of(problem, patch));
        const Grid grid = greville_grid(problem.function_bases[patch]);
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            if (draws.uniform(patch, i) < share) {
                points.push_back(to_point(probe.evaluate(position, point_of(grid, i))));
            }
        }
    }
    return points;
}

void lay_out_through_space(const Problem& problem, RandomField& function) {
    function.set_points(greville_positions(problem),
                        std::bind_front(interpolate_patches, problem.function_bases));
}

/// Factoring a covariance takes minutes before its rank is known. A smooth one has about one mode
/// for each cell of its own length that holds a point, times a factor that was measured.
double estimated_rank(const std::vector<Point>& points, double length) {
    std::vector<Point> cells;
    for (Point cell : points) {
        for (double& coordinate : cell) {
            coordinate = std::isnan(coordinate) ? 0 : std::floor(coordinate / (0.7 * length));
        }
        cells.push_back(cell);
    }
    std::ranges::sort(cells);
    return static_cast<double>(std::ranges::unique(cells).begin() - cells.begin());
}

/// What the modes of each function will hold, or 0 for a parameter that is none.
std::vector<double> covariance_numbers(const Problem& problem, double size, bool is_product) {
    const std::vector<Point> sample =
        is_product ? std::vector<Point>() : greville_positions(problem, 5e4 / size);
    const Probe::Family family(problem.geometry, 0);
    const Probe probe(family, middle_case(problem.parameters));
    std::vector<std::vector<double>> axes;
    for (int axis = 0; is_product && axis < count(problem.function_bases[0]); ++axis) {
        axes.push_back(distances_along(problem, probe, axis));
    }
    std::vector<double> numbers(problem.parameters.size());
    for (int i = 0; i < count(numbers); ++i) {
        if (const auto& function = problem.parameters[i].function) {
            numbers[i] = size * estimated_rank(sample, function->length());
            for (const std::vector<double>& axis : axes) {
                numbers[i] +=
                    count(axis) * std::fmin(count(axis), 2 * axis.back() / function->length());
            }
        }
    }
    return numbers;
}

void require_room_for_functions(const Problem& problem, bool is_product) {
    double size = 0;
    for (const TensorBasis& basis : problem.function_bases) {
        size += static_cast<double>(size_of(basis));
    }
    const double coefficients = size * count_functions(problem.parameters);
    at_place("parameters", [&] {
        limits::require(coefficients, limits::function_coefficients,
                        "coefficients of functions in a case");
    });
    // The screening of a family has at least 16 cases, and is copied as it grows.
    if (const double bytes = 3 * 16 * sizeof(double) * coefficients; bytes > usable_memory()) {
        throw InputError(fmt::format("parameters: the functions need about {} of memory, but there "
                                     "are {}; use fewer elements",
                                     format_bytes(bytes), format_bytes(usable_memory())));
    }
    const std::vector<double> numbers = covariance_numbers(problem, size, is_product);
    if (const double all = std::reduce(numbers.begin(), numbers.end());
        all > limits::covariance_numbers) {
        throw InputError(fmt::format(
            "parameters.{}: functions this rough on so fine a mesh need about {:.2g} numbers for "
            "their covariances; the limit is {:.2g}. Raise the length, or use fewer elements",
            problem.parameters[std::ranges::max_element(numbers) - numbers.begin()].name, all,
            static_cast<double>(limits::covariance_numbers)));
    }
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
    problem.function_starts = {0};
    for (TensorBasis& basis : problem.function_bases) {
        if (problem.geometry.time && !problem.is_ode()) {
            basis.pop_back();
        }
        problem.function_starts.push_back(problem.function_starts.back() + size_of(basis));
    }
    const bool is_product = !problem.has_shared_dofs() && problem.geometry.collapses.empty();
    require_room_for_functions(problem, is_product);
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
