#include "iganet/api/service.h"

#include <fmt/format.h>

#include "iganet/api/arguments.h"
#include "iganet/api/collector.h"
#include "iganet/base/error.h"
#include "iganet/query/evaluator.h"
#include "iganet/query/integration.h"
#include "iganet/query/result_summary.h"

namespace iganet::v1 {

Service::Service(api::ExecutionContext context, api::Uses uses,
                 const std::function<Subject()>& load)
    : context_(std::move(context)) {
    unsaid_warnings_ = api::call_isolated(context_, uses, [&] {
        const Subject subject = load();
        trained_ = subject.trained;
        geometry_ = subject.geometry;
        answerers_ = std::make_unique<api::Answerers>(subject.discretisation,
                                                      trained_ ? &trained_->model : nullptr);
    });
}

std::string Service::fill(Results& results, const Cases& cases, const Query& asked,
                          const std::function<void()>& between_chunks) {
    if (asked.tolerance && !(*asked.tolerance > 0 && std::isfinite(*asked.tolerance))) {
        throw iganet::InputError(
            fmt::format("tolerance: expected a positive number, not {}", *asked.tolerance));
    }
    const Contents contents = api::contents_from(problem(), asked);
    iganet::Query query{.cases = api::cases_from(problem(), cases, geometry_),
                        .tolerance = asked.tolerance};
    if (!trained_) {
        query.integration =
            integration_for(problem(), {.method = asked.galerkin ? "galerkin" : ""}, query);
    }
    const bool estimate = asked.estimate || asked.tolerance || !trained_;
    // Training has inspected the family, but not what a function or a file has put in since.
    const bool is_familiar = count_functions(problem().parameters) == 0 && geometry_.empty();
    const Screening found =
        answerers_->check(query.cases, is_familiar && !estimate, between_chunks);
    const Answerer answerer = answerers_->for_query(query, contents, found, estimate);

    ResultSummary digest(problem(), tolerance_of(query, trained_ ? &trained_->model : nullptr));
    api::Collector collector(answerers_->discretisation(), contents, query.cases.size(),
                             found.extremes);
    sweep(query.cases, answerer, {}, [&](const at::Tensor& parameters, const State& rows) {
        if (estimate) {
            digest.add(parameters, rows);
        }
        collector.append(parameters, rows);
        between_chunks();
    });
    results = collector.take();
    try {
        digest.complain(query.integration ? explicit_steps_advice : "");
    } catch (const iganet::RunError& error) {
        return error.what();
    }
    return "";
}

Results Service::answer(const Cases& cases, const Query& query) {
    const std::scoped_lock lock(turn_);
    api::StopRequest should_stop(query.should_stop);
    Results results;
    std::string misses;
    try {
        results.warnings = api::call_isolated(context_, api::Uses::memory, [&] {
            misses = fill(results, cases, query, [&] {
                if (should_stop()) {
                    throw iganet::RunError("stopped on request");
                }
            });
        });
    } catch (const RunError&) {
        should_stop.rethrow();
        throw;
    }
    results.warnings.insert(results.warnings.begin(), unsaid_warnings_.begin(),
                            unsaid_warnings_.end());
    unsaid_warnings_.clear();
    if (!misses.empty()) {
        throw NotConverged(api::in_library_terms(misses), std::move(results));
    }
    return results;
}

} // namespace iganet::v1
