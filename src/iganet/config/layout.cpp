#include "iganet/config/layout.h"

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/config/node.h"
#include "iganet/geometry/stack.h"
#include "iganet/physics/family_bounds.h"
#include "iganet/sketch/lay_out.h"
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

constexpr int cases_per_parameter = 12;
constexpr int most_layout_cases = 512;
/// A range that is narrowed keeps this share of itself, and so still varies.
constexpr double least_narrowed = 1e-9;

/// The coefficients of a function belong to the patches of the family.
bool serves_query(const ConfigSource& source, const Problem& problem) {
    return source.fitted_cases && !source.mesh && count_functions(problem.parameters) == 0;
}

/// For a query, it narrows the ranges to its cases, as the patches are joined in their middle.
LayoutCases cases_to_serve(const std::vector<Expr>& formulas, const ConfigSource& source,
                           Problem& problem) {
    if (!serves_query(source, problem)) {
        return layout_cases(formulas, problem.parameters);
    }
    const CaseTable& table = *source.fitted_cases;
    const FamilyBounds bounds(problem.geometry, problem.parameters, table);
    for (const Symbol& symbol : symbols_in(formulas, Symbol::Kind::parameter)) {
        Parameter& parameter = problem.parameters[symbol.index];
        const Interval range = bounds.of_parameter(symbol.index);
        const double margin = least_narrowed * (parameter.high - parameter.low);
        parameter.low = range.low - margin;
        parameter.high = range.high + margin;
        parameter.logarithmic = parameter.logarithmic && parameter.low > 0;
    }
    LayoutCases cases = layout_cases(formulas, problem.parameters);
    // A single case is its own middle, to the last digit.
    cases.rows.resize(table.cases > 1 ? 1 : 0);
    for (std::int64_t row = 0; row < table.cases; ++row) {
        cases.rows.push_back(table.row(row));
    }
    return cases;
}

/// A query for other cases gets other patches.
void note_served(const std::vector<Expr>& formulas, const ConfigSource& source, Problem& problem) {
    const std::string& fault = problem.geometry.family_fault;
    if (!fault.empty() && serves_query(source, problem)) {
        throw InputError(fault);
    }
    for (const Symbol& symbol : symbols_in(formulas, Symbol::Kind::parameter)) {
        const Parameter& parameter = problem.parameters[symbol.index];
        if (count_functions(problem.parameters) == 0) {
            problem.fitted_to[symbol.index] = fault.empty()
                                                  ? Interval{parameter.low, parameter.high}
                                                  : Interval{parameter.at(0.5), parameter.at(0.5)};
        }
    }
}

/// Marks the curves of the outline that periodic entries name, or all if one names none itself.
void mark_periodic(const Node& config, Loop& outline) {
    const auto boundary = config.find("boundary");
    for (const Node& entry : boundary ? boundary->one_or_more() : std::vector<Node>()) {
        if (!entry.is_object() || !entry.find("periodic")) {
            continue;
        }
        std::set<std::string> names;
        if (const auto sides = entry.find("sides")) {
            for (const Node& side : sides->one_or_more()) {
                names.insert(lower_case(side.text()));
            }
        }
        const auto is_named = [&](const Curve& curve) {
            const auto is_given = [&](const std::string& name) {
                return names.contains(lower_case(name));
            };
            return std::ranges::any_of(curve.names, is_given) ||
                   std::ranges::any_of(curve.aliases, is_given);
        };
        // The ends of an extrusion match by themselves.
        const bool names_none =
            std::ranges::none_of(outline.curves, is_named) && !names.contains("top");
        for (Curve& curve : outline.curves) {
            curve.is_periodic = curve.is_periodic || names_none || is_named(curve);
        }
    }
}

} // namespace

LayoutCases layout_cases(const std::vector<Expr>& formulas, const Parameters& parameters) {
    // Other parameters must not sway the draws, or a new load would change the patches.
    std::vector<int> columns;
    Parameters own;
    for (const Symbol& symbol : symbols_in(formulas, Symbol::Kind::parameter)) {
        if (parameters[symbol.index].varies()) {
            columns.push_back(symbol.index);
            own.push_back(parameters[symbol.index]);
        }
    }
    const int wanted = std::min(most_layout_cases,
                                cases_per_parameter * count(own) + (2 << std::min(count(own), 10)));
    const CaseTable table = screening_cases(own, wanted);
    LayoutCases cases{std::vector(table.cases, middle_case(parameters)),
                      [=](const std::vector<double>& row) {
                          std::vector<double> values;
                          for (const int column : columns) {
                              values.push_back(row[column]);
                          }
                          return for_case(own, values);
                      }};
    for (int row = 0; row < table.cases; ++row) {
        for (int i = 0; i < count(columns); ++i) {
            cases.rows[row][columns[i]] = table.values[row * table.parameters + i];
        }
    }
    return cases;
}

void lay_out_sketch(Sketch sketch, const ConfigSource& source, Problem& problem) {
    mark_periodic(Node(*source.json), sketch.outline);
    const std::vector<Expr> formulas = formulas_of(sketch);
    problem.geometry = lay_out(sketch, cases_to_serve(formulas, source, problem),
                               source.mesh ? source.mesh->layout : std::vector<double>());
    note_served(formulas, source, problem);
}

void lay_out_stack(int axes, const ConfigSource& source, Problem& problem) {
    const std::vector<Expr> formulas = problem.geometry.moving_points();
    if (const Stack whole(problem.geometry, middle_case(problem.parameters)); !whole.has_cuts()) {
        if (const auto pair = whole.bypassed_layer()) {
            spdlog::warn(
                "geometry: patches[{}] and [{}] are so near that they are joined, though a box is "
                "as thin as their gap; if it is meant, add a side at it to geometry.slits",
                (*pair)[0], (*pair)[1]);
        }
        problem.geometry = whole.pieces({}, axes);
        return;
    }
    const LayoutCases cases = cases_to_serve(formulas, source, problem);
    const Stack stack(problem.geometry, cases.rows.front());
    stack.require_watertight();
    Geometry& geometry = problem.geometry =
        stack.pieces(source.mesh ? source.mesh->layout : stack.layout(cases), axes);
    const Program margins = margins_of(geometry.conditions);
    for (const std::vector<double>& row : cases.rows) {
        if (const auto fault = first_broken(geometry.conditions, margins, row)) {
            geometry.family_fault = *fault + cases.describe(row);
            break;
        }
    }
    note_served(formulas, source, problem);
}

} // namespace iganet
