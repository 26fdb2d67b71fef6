#include "iganet/api/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet::api {
namespace {

void require_sound(const v1::Array& array) {
    double size = 1;
    for (const std::int64_t extent : array.shape) {
        size *= static_cast<double>(std::max<std::int64_t>(extent, 0));
    }
    if (array.values.empty()) {
        throw InputError("there are no values");
    }
    if (size != static_cast<double>(array.values.size())) {
        throw InputError(fmt::format("the shape ({}) does not fit {}", fmt::join(array.shape, ", "),
                                     counted(std::ssize(array.values), "value")));
    }
    const auto faulty =
        std::ranges::find_if(array.values, [](double value) { return !std::isfinite(value); });
    if (faulty != array.values.end()) {
        throw InputError(fmt::format("the value at index {} is {}, not a finite number",
                                     faulty - array.values.begin(), *faulty));
    }
}

int position_of(const Problem& problem, const std::string& name) {
    std::vector<std::string> names;
    for (const Parameter& parameter : problem.parameters) {
        if (!parameter.shapes) {
            names.push_back(parameter.name);
        }
    }
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw InputError(
            fmt::format("unknown parameter \"{}\"{}", name,
                        names.empty() ? "; the problem has none" : suggestion(name, names)));
    }
    return static_cast<int>(found - names.begin());
}

void require_fitting(const Parameter& parameter, const v1::Array& numbers) {
    require_sound(numbers);
    const bool are_coefficients = parameter.function && numbers.shape.size() == 2 &&
                                  numbers.shape[1] == parameter.function->size();
    if (numbers.shape.size() > 1 && !are_coefficients) {
        throw InputError(fmt::format(
            "the shape is ({}); give one number for each case{}", fmt::join(numbers.shape, ", "),
            parameter.function
                ? fmt::format(", a formula, or coefficients of the shape (cases, {})",
                              parameter.function->size())
                : ""));
    }
}

/// The first axis of `coefficients` repeats for each shape.
Cases with_coefficients(const Cases& cases, const Problem& problem, int index,
                        const v1::Array& coefficients) {
    return {cases.size(), [=, &problem, &coefficients](std::int64_t first, std::int64_t size) {
                CaseTable table = cases.slice(first, size);
                const std::int64_t width = coefficients.shape[1];
                for (std::int64_t row = 0; row < size; ++row) {
                    set_function(problem.parameters, index,
                                 std::span(coefficients.values)
                                     .subspan((first + row) % coefficients.shape[0] * width, width),
                                 std::span(table.values).subspan(row * table.parameters));
                }
                return table;
            }};
}

} // namespace

std::vector<v1::Parameter> public_parameters(const Problem& problem) {
    std::vector<v1::Parameter> all;
    for (const Parameter& parameter : problem.parameters) {
        if (!parameter.shapes) {
            all.push_back({parameter.name, parameter.low, parameter.high, parameter.logarithmic,
                           parameter.function ? parameter.function->size() : 0});
        }
    }
    return all;
}

Cases cases_from(const Problem& problem, const v1::Cases& given,
                 const std::vector<std::string>& geometry, FunctionFormulas& formulas) {
    CaseRequest request{.geometry = geometry};
    std::map<int, const v1::Array*> splines;
    std::int64_t size = 1;
    std::string longest;
    for (const auto& [name, values] : given) {
        const int index = position_of(problem, name);
        if (values.formula) {
            request.assignments.push_back(name + "=" + *values.formula);
            continue;
        }
        const v1::Array& numbers = values.numbers;
        at_place(name, [&] { require_fitting(problem.parameters[index], numbers); });
        const std::int64_t rows = numbers.shape.empty() ? 1 : numbers.shape[0];
        if (rows > 1 && size > 1 && rows != size) {
            throw InputError(
                fmt::format("{} has {} cases, and {} has {}; give each as many, or one", longest,
                            size, name, rows));
        }
        if (rows > size) {
            size = rows;
            longest = name;
        }
        request.columns[index] = std::span(numbers.values).first(rows);
        if (numbers.shape.size() == 2) {
            request.coefficients.insert(index);
            splines[index] = &numbers;
        }
    }
    Cases cases = gather_cases(problem, request, &formulas);
    for (const auto& [index, coefficients] : splines) {
        cases = with_coefficients(cases, problem, index, *coefficients);
    }
    return cases;
}

Tolerances tolerances_from(std::optional<double> field,
                           const std::map<std::string, double>& quantities,
                           std::string_view option) {
    const auto require = [&](double tolerance) {
        if (!(tolerance > 0 && std::isfinite(tolerance))) {
            throw InputError(
                fmt::format("{}: expected a positive number, not {}", option, tolerance));
        }
    };
    require(field.value_or(1));
    for (const auto& entry : quantities) {
        require(entry.second);
    }
    return {field, quantities};
}

Contents contents_from(const Problem& problem, const v1::Query& query) {
    if (query.grid != 0 && (query.grid < 2 || query.grid > 100'000'000)) {
        throw InputError("grid: this must be from 2 to 1e8, or 0 for none");
    }
    Contents contents{.keep = query.spline ? Keep::all
                                           : (problem.is_ode() ? Keep::final : Keep::quantities),
                      .grid = query.grid};
    const v1::Array& points = query.points;
    if (!points.shape.empty() || !points.values.empty()) {
        const std::string names =
            std::string("xyz", problem.geometry.dimension()) + (problem.geometry.time ? "t" : "");
        const bool is_list = points.shape.size() == 1 && names.size() == 1;
        if (!is_list && (points.shape.size() != 2 || points.shape[1] != count(names))) {
            throw InputError(
                fmt::format("points: the shape is ({}), and must be (points, {}) for {}",
                            fmt::join(points.shape, ", "), names.size(), fmt::join(names, ", ")));
        }
        at_place("points", [&] { require_sound(points); });
        contents.points = to_tensor(points.values, {-1, count(names)}, at::kDouble);
    }
    return contents;
}

} // namespace iganet::api
