#include "iganet/study/study.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/inputs.h"
#include "iganet/query/answer.h"
#include "iganet/study/design.h"
#include "iganet/study/fit.h"

namespace iganet {
namespace study {
namespace {

Findings fit_table(const ForwardModel& forward, const std::string& table, const Query& query,
                   std::uint64_t seed) {
    const Measurements measurements = read_measurements(table, forward.discretisation().problem());
    return at_place(table, [&] {
        const Sensors sensors(forward.discretisation(), forward.unknowns(), measurements);
        return fit(forward, sensors, query.tolerance.field, seed);
    });
}

Goals goals_of(const Problem& problem, const StudyRequest& request) {
    Goals goals = {at_place(request.least ? "--minimize" : "--maximize", [&] {
        return read_objective(problem, request.least.value_or(request.greatest.value_or("")),
                              !request.least);
    })};
    for (const std::string& bound : request.bounds) {
        goals.push_back(
            at_place("--subject-to " + bound, [&] { return read_bound(problem, bound, goals); }));
    }
    return goals;
}

void announce(const Findings& findings, bool table_follows) {
    fmt::print("{}{}", findings.text, table_follows && !findings.failure ? "\n" : "");
    std::fflush(stdout);
    for (const std::string& warning : findings.warnings) {
        spdlog::warn("{}", warning);
    }
    if (findings.failure) {
        throw RunError(*findings.failure);
    }
}

} // namespace
} // namespace study

void run_study(const Discretisation& discretisation, const TrainedModel& trained,
               const StudyRequest& request, const CaseRequest& cases, Query& query,
               const std::string& origin, const Ranks& ranks) {
    const Problem& problem = discretisation.problem();
    const study::Goals goals =
        request.measurements ? study::Goals() : study::goals_of(problem, request);
    const study::Unknowns unknowns(problem, cases);
    study::Vector point = study::Vector::Constant(unknowns.size(), 0.5);
    query.formulas = unknowns.formulas();
    query.is_picked = true;
    query.cases = Cases(unknowns.cases({point}));
    double noise = 0;
    ranks.on_first([&] {
        if (request.measurements) {
            note_input(*request.measurements); // It is read only after the outputs are checked.
        }
        check_outputs(problem, query);
        const study::ForwardModel forward = at_place(
            origin, [&] { return study::ForwardModel(discretisation, trained, unknowns); });
        const study::Findings findings =
            request.measurements
                ? study::fit_table(forward, *request.measurements, query, cases.seed)
                : study::design(forward, goals, cases.seed);
        study::announce(findings, query.outputs.empty());
        point = findings.point;
        query.findings = findings.datasets;
        noise = forward.noise();
    });
    ranks.broadcast(std::as_writable_bytes(std::span(point.data(), point.size())));
    query.cases = Cases(unknowns.cases({point}));
    if (!request.measurements && !query.tolerance.field) {
        // The network's own answer might show the design beyond a bound that it meets.
        query.tolerance.field = 10 * ranks.of_first(noise);
    }
}

} // namespace iganet
