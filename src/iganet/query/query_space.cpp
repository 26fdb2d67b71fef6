#include "iganet/query/query_space.h"

#include "iganet/base/option_names.h"
#include "iganet/query/mesh_refinement.h"

namespace iganet {
namespace {

/// The cases of a query that a space is fitted to, besides those with the extreme parameters.
constexpr std::int64_t spread_cases = 12;
constexpr std::int64_t scanned_at_once = 4096;

/// Some cases that stand for all; none if the space of the problem has been fitted to their like.
std::optional<CaseTable> cases_beyond_fit(const Problem& problem, const Query& query) {
    // By parameter, and whether it is the greatest.
    std::map<std::pair<int, bool>, std::vector<double>> extremes;
    const std::int64_t scanned =
        query.is_sample ? std::min(query.cases.size(), scanned_at_once) : query.cases.size();
    bool is_beyond = false;
    for (std::int64_t first = 0; first < scanned && !problem.fitted_to.empty();
         first += scanned_at_once) {
        const CaseTable table = query.cases.slice(first, scanned_at_once);
        for (std::int64_t row = 0; row < table.cases; ++row) {
            for (const auto& [index, range] : problem.fitted_to) {
                const double value = table.values[row * table.parameters + index];
                is_beyond = is_beyond || !range.holds(value);
                for (const bool greatest : {false, true}) {
                    std::vector<double>& known = extremes[{index, greatest}];
                    if (known.empty() || (greatest ? value > known[index] : value < known[index])) {
                        known = table.row(row);
                    }
                }
            }
        }
    }
    // A quadrature that fails a family may be able to follow one case.
    if (!is_beyond && (problem.resolution.shortfalls.empty() || query.cases.size() > 1 ||
                       problem.fitted_cases.cases == 1)) {
        return std::nullopt;
    }
    CaseTable cases = query.cases.spread(spread_cases);
    std::set<std::vector<double>> distinct;
    for (const auto& entry : extremes) {
        if (query.cases.size() > spread_cases && distinct.insert(entry.second).second) {
            cases.append(entry.second);
        }
    }
    return cases;
}

} // namespace

std::optional<Discretisation> space_for(Query& query, const ConfigSource& source,
                                        const Discretisation& family, const Ranks& ranks) {
    std::optional<Discretisation> space;
    const auto move_to = [&](const Discretisation& next) {
        if (count_functions(next.problem().parameters) > 0) {
            query.cases = {query.cases.size(),
                           [cases = query.cases, from = space.value_or(family), next,
                            formulas = query.formulas](std::int64_t first, std::int64_t size) {
                               return convert_cases(cases.slice(first, size), from.problem(),
                                                    next.problem(), formulas);
                           }};
        }
        space = next;
    };
    const auto refine = [&](const Tolerances& tolerances, std::string_view option) {
        if (!tolerances.empty() && !query.mesh_failure && !query.integration) {
            const Refined refined = refine_mesh(space.value_or(family), query.cases, query.formulas,
                                                tolerances, option, ranks);
            query.mesh_failure = refined.failure;
            move_to(refined.discretisation);
        }
    };
    if (const auto cases = cases_beyond_fit(family.problem(), query)) {
        ConfigSource own = source;
        own.fitted_cases = std::make_shared<const CaseTable>(*cases);
        const Problem problem = read_config(own).problem;
        move_to(family.for_problem(problem));
        refine(problem.resolution.tolerances, "space.tolerance");
    }
    refine(query.mesh_tolerance, option_names().mesh_tolerance);
    if (const auto& time = space.value_or(family).problem().geometry.time;
        query.integration && time && !time->anchors.empty()) {
        // Explicit steps stop at the moving instants by themselves.
        Problem problem = space.value_or(family).problem();
        problem.geometry.time = TimeSpan{time->start, time->end};
        problem.resolution.unpack({}, 1);
        move_to(family.for_problem(problem));
    }
    return space;
}

} // namespace iganet
