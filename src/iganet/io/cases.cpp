#include "iganet/io/cases.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"
#include "iganet/formula/scope.h"
#include "iganet/io/table.h"

namespace iganet {
namespace {

/// Numbers, and the formulas of functions, by the position of their parameter.
using Fixed = std::map<int, Expr>;

/// A function's formula may use the coordinates and the other parameters.
Scope function_scope(const Problem& problem) {
    Scope scope;
    if (problem.is_ode()) {
        scope.enter_time();
    } else {
        scope.enter_space(problem.geometry.dimension());
        scope.forbid("t", "a function parameter is a function of space");
    }
    for (int i = 0; i < count(problem.parameters); ++i) {
        if (!problem.parameters[i].function) {
            scope.bind(problem.parameters[i].name,
                       Value::of(Expr(Symbol{Symbol::Kind::parameter, i})));
        }
    }
    return scope;
}

void fill_function(const Problem& problem, int index, const Expr& formula, CaseTable& cases) {
    const Parameter& parameter = problem.parameters[index];
    const FunctionInterpolator interpolator(problem, formula);
    std::vector<double> coefficients;
    double farthest = 0;
    for (std::int64_t row = 0; row < cases.cases; ++row) {
        if (row == 0 || !interpolator.is_fixed()) {
            coefficients =
                at_place("--param " + parameter.name, [&] { return interpolator(cases.row(row)); });
            if (const double miss = row == 0 ? interpolator.miss(cases.row(0), coefficients) : 0;
                miss > 0.01) {
                spdlog::warn("the mesh is too coarse for {}: its spline is {:.2g}% off the "
                             "formula, and the error "
                             "estimate does not count that",
                             parameter.name, 100 * miss);
            }
            const auto [least, most] = std::ranges::minmax(coefficients);
            farthest = std::max({farthest, most - parameter.low, parameter.low - least});
        }
        set_function(problem.parameters, index, coefficients,
                     std::span(cases.values).subspan(row * cases.parameters));
    }
    if (parameter.function && farthest > 5 * parameter.function->deviation()) {
        spdlog::warn(
            "{} is outside its range: it strays {:.3g} standard deviations from the mean {}",
            parameter.name, farthest / parameter.function->deviation(), parameter.low);
    }
}

void read_assignment(std::string_view assignment, const Problem& problem,
                     const std::vector<std::string>& names, Fixed& fixed) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
        throw InputError("write NAME=VALUE");
    }
    const std::string name(trim(assignment.substr(0, equals)));
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw InputError(
            fmt::format("unknown parameter \"{}\"{}", name,
                        names.empty() ? "; the problem has none" : suggestion(name, names)));
    }
    const auto index = static_cast<int>(found - names.begin());
    const bool is_function = problem.parameters[index].function.has_value();
    if (!is_function && assignment.find('=', equals + 1) != std::string_view::npos) {
        throw InputError("give each parameter a --param of its own");
    }
    const Expr value = (is_function ? function_scope(problem) : Scope())
                           .read(assignment.substr(equals + 1))
                           .scalar();
    if (!is_function && !std::isfinite(value.constant().value_or(NAN))) {
        throw InputError("the value is not a finite number");
    }
    if (!fixed.try_emplace(index, value).second) {
        throw InputError(fmt::format("{} is given twice", name));
    }
}

CaseTable for_each_shape(const Parameters& parameters, const CaseTable& cases) {
    const int shapes = shapes_of(parameters)->shapes().size();
    if (const double bytes = 16.0 * shapes * static_cast<double>(cases.values.size());
        bytes > usable_memory()) {
        throw InputError(fmt::format("--geometry: {} for each of {} would take {}",
                                     counted(cases.cases, "case"), counted(shapes, "file"),
                                     format_bytes(bytes)));
    }
    CaseTable all;
    for (int shape = 0; shape < shapes; ++shape) {
        for (std::int64_t index = 0; index < cases.cases; ++index) {
            std::vector<double> row = cases.row(index);
            set_shape(parameters, shape, row);
            all.append(row);
        }
    }
    return all;
}

void warn_outside_ranges(const Parameters& parameters, const CaseTable& cases) {
    for (int i = 0; i < count(parameters); ++i) {
        const Parameter& parameter = parameters[i];
        std::int64_t outside = 0;
        double example = 0;
        for (std::int64_t row = parameter.function || parameter.shapes ? 0 : cases.cases;
             row-- > 0;) {
            if (const double value = cases.values[row * cases.parameters + i];
                value < parameter.low || value > parameter.high) {
                example = value;
                ++outside;
            }
        }
        if (outside > 0 && !parameter.varies()) {
            spdlog::warn("{} = {} is outside its range: the config has it as the constant {}",
                         parameter.name, example, parameter.low);
        } else if (outside > 0) {
            spdlog::warn("{} = {} is outside its range [{}, {}]{}", parameter.name, example,
                         parameter.low, parameter.high,
                         outside == 1 ? "" : fmt::format(", as in {} cases in all", outside));
        }
    }
}

} // namespace

CaseTable gather_cases(const Problem& problem, const CaseRequest& request,
                       FunctionFormulas* formulas) {
    const Parameters& parameters = problem.parameters;
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) {
        if (!parameter.shapes) {
            names.push_back(parameter.name);
        }
    }
    Fixed fixed;
    for (const std::string& assignment : request.assignments) {
        at_place("--param " + assignment,
                 [&] { read_assignment(assignment, problem, names, fixed); });
    }
    Table table{{}, {{}}};
    if (!request.table.empty()) {
        const std::string text = read_text(request.table);
        table = at_place(request.table.string(), [&] { return read_table(text, names); });
    }

    Parameters narrowed = parameters;
    std::vector<std::string> defaults;
    for (int i = 0; i < count(names); ++i) {
        const bool in_table = std::ranges::find(table.columns, i) != table.columns.end();
        if (fixed.contains(i) && in_table) {
            throw InputError(
                fmt::format("{}: {} is a column here and also given by --param; keep one",
                            request.table.string(), names[i]));
        }
        if (parameters[i].function && in_table) {
            // A number in a table is a constant function.
            fixed[i] = Expr(Symbol{Symbol::Kind::parameter, i});
        } else if (fixed.contains(i) && !parameters[i].function) {
            narrowed[i].low = narrowed[i].high = fixed[i].constant().value_or(0);
        } else if (!fixed.contains(i) && !in_table &&
                   (parameters[i].varies() || parameters[i].function)) {
            defaults.push_back(fmt::format("{} = {:.6g}", names[i], parameters[i].at(0.5)));
        }
    }

    CaseTable cases;
    if (request.sample > 0) {
        if (const double bytes = 16.0 * static_cast<double>(request.sample) *
                                 coefficient_column(parameters, count(parameters));
            bytes > usable_memory()) {
            throw InputError(fmt::format("--sample {}: the cases alone would take {}",
                                         request.sample, format_bytes(bytes)));
        }
        cases = draw_cases(narrowed, Draws(request.seed, Purpose::sample), 0, request.sample);
    } else {
        if (!defaults.empty()) {
            spdlog::info("not given, so at the middle of the range: {}", join(defaults));
        }
        std::vector<double> values = middle_case(narrowed);
        for (const std::vector<double>& row : table.rows) {
            for (std::size_t column = 0; column < row.size(); ++column) {
                values[table.columns[column]] = row[column];
            }
            cases.append(values);
        }
    }
    if (const ShapeDraws* draws = shapes_of(parameters);
        draws != nullptr && !request.geometry.empty()) {
        cases = for_each_shape(parameters, cases);
    } else if (draws != nullptr && request.sample == 0) {
        spdlog::info("no --geometry, so the shape is {}", draws->shapes().names.front());
    }
    std::erase_if(fixed, [&](const auto& entry) { return !parameters[entry.first].function; });
    for (const auto& [index, formula] : fixed) {
        fill_function(problem, index, formula, cases);
    }
    if (formulas != nullptr) {
        *formulas = fixed;
    }
    warn_outside_ranges(parameters, cases);
    return cases;
}

} // namespace iganet
