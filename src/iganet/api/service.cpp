#include "iganet/api/service.h"

#include <fmt/format.h>

#include "iganet/api/arguments.h"
#include "iganet/api/collector.h"
#include "iganet/base/error.h"
#include "iganet/query/estimator.h"
#include "iganet/query/integration.h"
#include "iganet/query/query_space.h"
#include "iganet/query/result_summary.h"

namespace iganet::v1 {

Service::Service(api::ExecutionContext context, api::Uses uses,
                 const std::function<Subject()>& load)
    : context_(std::move(context)) {
    pending_warnings_ = api::call_isolated(context_, uses, [&] {
        const Subject subject = load();
        trained_ = subject.trained;
        geometry_ = subject.geometry;
        source_ = subject.source;
        evaluator_ = std::make_unique<Evaluator>(subject.discretisation,
                                                 trained_ ? &trained_->model : nullptr,
                                                 Evaluator::Fit::to_family);
        varying_ = varying_columns(problem().parameters);
        if (trained_ && has_direct_quantities(trained_->model)) {
            direct_[0].emplace(quantity_pipeline(trained_->model, {}));
            direct_[1].emplace(jacobian_pipeline(trained_->model, {}));
        }
    });
}

std::string Service::fill(Results& results, const Cases& cases, const Query& asked,
                          const std::function<void()>& between_chunks) {
    const Contents contents = api::contents_from(problem(), asked);
    iganet::Query query{
        .tolerance = api::tolerances_from(asked.tolerance, asked.quantity_tolerances, "tolerance"),
        .mesh_tolerance = api::tolerances_from(asked.mesh_tolerance, asked.quantity_mesh_tolerances,
                                               "mesh_tolerance"),
        .gradient = asked.gradient,
        .mesh_error = asked.mesh_error};
    query.cases = api::cases_from(problem(), cases, geometry_, query.formulas);
    std::optional<Evaluator> for_query;
    if (trained_ && !query.mesh_tolerance.empty()) {
        throw iganet::InputError(
            "mesh_tolerance: the mesh of a model is fixed; train with space.tolerance");
    }
    if (!trained_) {
        query.integration =
            integration_for(problem(), {.method = asked.galerkin ? "galerkin" : ""}, query);
        if (const auto space = space_for(query, source_, evaluator_->discretisation())) {
            for_query.emplace(*space, nullptr);
        }
    }
    Evaluator& evaluator = for_query ? *for_query : *evaluator_;
    const bool estimate =
        asked.estimate || !query.tolerance.empty() || asked.mesh_error || !trained_;
    query.estimates = estimate ? query.cases.size() : 0;
    query = evaluator.settled(query, contents);
    const Screening found = evaluator.screen(query, {}, between_chunks);
    const RowSource source = evaluator.rows_for(query, contents, found);
    ResultSummary summary(problem(), evaluator.accepted_errors(query));
    api::Collector collector(evaluator.discretisation(), contents, query.cases.size(),
                             found.extremes);
    sweep(query.cases, source, {}, [&](const at::Tensor& parameters, State rows) {
        if (estimate) {
            summary.add(parameters, rows);
        } else {
            rows.erase("estimated");
            if (query.through == Through::head) {
                rows.erase("true_error"); // Only the fields have one.
            }
            for (const auto& entry : unknown_errors(problem(), 0, false)) {
                rows.erase(entry.first);
            }
        }
        collector.append(parameters, std::move(rows));
        between_chunks();
    });
    results = collector.take();
    try {
        summary.report_failures(query.integration ? explicit_steps_advice() : "");
    } catch (const iganet::RunError& error) {
        return error.what();
    }
    return query.mesh_failure.value_or("");
}

bool Service::answer_directly(std::int64_t cases, const double* parameters,
                              std::array<double*, 2> targets, bool is_jacobian) {
    const int inputs = count(varying_);
    const std::span numbers(parameters, std::max<std::int64_t>(cases, 0) * inputs);
    if (const auto faulty =
            std::ranges::find_if(numbers, [](double value) { return !std::isfinite(value); });
        faulty != numbers.end()) {
        const auto place = faulty - numbers.begin();
        throw InputError(fmt::format("{}: the value at index {} is {}, not a finite number",
                                     problem().parameters[varying_[place % inputs]].name,
                                     place / inputs, *faulty));
    }
    if (std::optional<DirectAnswers>& direct = direct_.at(is_jacobian ? 1 : 0)) {
        return (*direct)(context_, cases, parameters, std::span(targets).first(is_jacobian ? 1 : 2),
                         count(problem().quantities) * (is_jacobian ? inputs : 1));
    }
    if (const auto cause = why_family_has_no_head(problem().parameters)) {
        throw InputError(*cause + "; use predict()");
    }
    return cases <= 0 || answer_through_fields(cases, parameters, targets, is_jacobian);
}

bool Service::answer_through_fields(std::int64_t cases, const double* parameters,
                                    std::array<double*, 2> targets, bool is_jacobian) {
    bool is_inside = true;
    std::vector<std::uint8_t> is_outside(cases);
    std::vector<std::uint8_t> is_clamped(cases * count(varying_));
    Cases columns;
    for (int i = 0; i < count(varying_); ++i) {
        const iganet::Parameter& parameter = problem().parameters[varying_[i]];
        std::vector<double> values;
        for (std::int64_t row = 0; row < cases; ++row) {
            const double value = parameters[row * count(varying_) + i];
            values.push_back(std::clamp(value, parameter.low, parameter.high));
            if (!accepted_range(parameter).holds(value)) {
                is_inside = false;
                is_outside[row] = 1;
                is_clamped[row * count(varying_) + i] = 1;
            }
        }
        columns[parameter.name] = std::move(values);
    }
    const Results results = answer(columns, {.estimate = false, .gradient = is_jacobian});
    std::vector<std::string> names;
    for (const Quantity& quantity : problem().quantities) {
        for (const int column : is_jacobian ? varying_ : std::vector{0}) {
            names.push_back(quantity.name +
                            (is_jacobian ? "/" + problem().parameters[column].name : ""));
        }
    }
    for (int i = 0; i < count(names); ++i) {
        const Array& values = results[(is_jacobian ? "gradients/" : "quantities/") + names[i]];
        for (std::int64_t row = 0; row < cases; ++row) {
            const bool is_flat =
                is_jacobian && is_clamped[row * count(varying_) + i % count(varying_)] != 0;
            targets[0][row * count(names) + i] = is_flat ? 0 : values.values[row];
            if (targets[1] != nullptr) {
                targets[1][row * count(names) + i] =
                    is_outside[row] != 0 ? NAN : results["quantity_bounds/" + names[i]].values[row];
            }
        }
    }
    return is_inside;
}

Results Service::answer(const Cases& cases, const Query& query) {
    const std::scoped_lock lock(mutex_);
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
    results.warnings.insert(results.warnings.begin(), pending_warnings_.begin(),
                            pending_warnings_.end());
    pending_warnings_.clear();
    if (!misses.empty()) {
        throw NotConverged(misses, std::move(results));
    }
    return results;
}

} // namespace iganet::v1
