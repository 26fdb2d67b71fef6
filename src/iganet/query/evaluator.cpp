#include "iganet/query/evaluator.h"

#include "iganet/base/error.h"
#include "iganet/model/predictor.h"
#include "iganet/physics/ode.h"
#include "iganet/query/trajectories.h"
#include "iganet/solve/mesh_error.h"
#include "iganet/solve/strategy.h"

namespace iganet {
namespace {

constexpr std::int64_t max_checked_in_full = 100'000;
constexpr std::int64_t default_sample = 10'000;

/// Integrals would take most of the time, and need only be far more accurate than the network.
void reduce_quadrature(PostProcessor& post_processor, const Solver& solver,
                       const Predictor& predict, const CaseTable& typical) {
    const Batch batch =
        solver.discretisation().batch(typical).slice(0, post_processor.cases_at_once());
    const at::Tensor predictions = predict(batch, solver.lift());
    const auto error =
        solver.solve(batch, predictions, HUGE_VAL).error_estimate.min().item<double>();
    post_processor.reduce_quadrature(batch, predictions, std::min(error / 100, 1e-5));
}

/// The rows of `predictions` as they are, with estimates only for the `chosen` cases.
State spot_checked(const Solver& solver, const PostProcessor& post_processor,
                   const MeshError* mesh_error, const Batch& batch, const at::Tensor& predictions,
                   const at::Tensor& chosen) {
    const at::Tensor unknown = at::full({batch.size()}, NAN, at::kDouble);
    State rows =
        post_processor.rows(batch, {predictions, unknown, at::zeros({batch.size()}, at::kLong)});
    rows["estimated"] = chosen.to(at::kByte);
    if (mesh_error != nullptr) {
        rows["mesh_error"] = unknown;
    }
    if (any_of(chosen)) {
        const at::Tensor places = chosen.nonzero().squeeze(1);
        const auto pick = [&](const at::Tensor& all) {
            return all.index_select(0, places.to(all.device()));
        };
        const Batch few = solver.discretisation().batch(pick(batch.parameters));
        rows["error_estimate"] = unknown.index_copy(
            0, places, on_host(solver.solve(few, pick(predictions), HUGE_VAL).error_estimate));
        if (mesh_error != nullptr) {
            rows["mesh_error"] =
                unknown.index_copy(0, places, on_host((*mesh_error)(few, pick(predictions))));
        }
    }
    return rows;
}

Answerer by_solver(const Discretisation& discretisation, const Model* model, const Query& query,
                   const Contents& contents, bool may_be_indefinite) {
    const auto post_processor = std::make_shared<PostProcessor>(discretisation, contents);
    const double tolerance = tolerance_of(query, model);
    const CaseTable typical = query.cases.spread(max_scouts);
    const auto solver = std::make_shared<Solver>(discretisation, typical, may_be_indefinite);
    const Subsample estimated = estimated_cases(query, model);
    if (estimated.chosen > 0) {
        scout_for_references(*solver, typical, static_cast<double>(estimated.chosen));
    }
    const auto mesh_error = at_place("--mesh-error", [&] {
        return query.mesh_error ? std::make_shared<const MeshError>(
                                      *solver, typical, may_be_indefinite, query.formulas)
                                : nullptr;
    });
    const Predictor predict = model != nullptr ? predictor_for(*model, discretisation) : nullptr;
    std::int64_t cases_at_once = post_processor->cases_at_once();
    if (estimated.all > max_checked_in_full && estimated.all >= 10 * estimated.chosen) {
        reduce_quadrature(*post_processor, *solver, predict, typical);
        // A prediction takes far less of a processor's caches than a solve.
        const bool is_light = discretisation.backend().device().is_cpu() && contents.grid == 0 &&
                              !contents.points.defined();
        cases_at_once *= is_light ? 8 : 1;
    }
    return {cases_at_once, [=](const at::Tensor& parameters, std::int64_t first) {
                const Batch batch = solver->discretisation().batch(parameters);
                const at::Tensor start =
                    predict ? predict(batch, solver->lift()) : solver->initial_guess(batch);
                if (!estimated.is_complete()) {
                    return spot_checked(*solver, *post_processor, mesh_error.get(), batch, start,
                                        estimated.among(first, batch.size()));
                }
                const SolveResult answers = solver->solve(batch, start, tolerance);
                State rows = post_processor->rows(batch, answers);
                if (mesh_error) {
                    rows["mesh_error"] = (*mesh_error)(batch, answers.coefficients);
                }
                return rows;
            }};
}

Answerer by_integrator(const Discretisation& discretisation, const CaseTable& extremes,
                       const Integration& integration, const Contents& contents) {
    const auto post_processor = std::make_shared<const TrajectoryPostProcessor>(
        discretisation, explicit_rates(discretisation.problem()).value_or(std::vector<Expr>()),
        integration, contents, extremes);
    return {post_processor->cases_at_once(),
            [post_processor](const at::Tensor& parameters, std::int64_t /*first*/) {
                return post_processor->rows(parameters);
            }};
}

} // namespace

double tolerance_of(const Query& query, const Model* model) {
    return query.tolerance.value_or(model != nullptr || query.integration ? HUGE_VAL
                                                                          : default_tolerance);
}

Subsample estimated_cases(const Query& query, const Model* model) {
    const std::int64_t all = query.cases.size();
    if (model == nullptr || query.tolerance) {
        return {all, all};
    }
    return {
        std::min(all, query.estimates.value_or(all > max_checked_in_full ? default_sample : all)),
        all};
}

Answerer answerer_for(const Discretisation& discretisation, const Model* model, const Query& query,
                      const Contents& contents, const Screening& found) {
    Answerer answerer =
        query.integration
            ? by_integrator(discretisation, found.extremes, *query.integration, contents)
            : by_solver(discretisation, model, query, contents, found.may_be_indefinite);
    answerer.cases_at_once = streamed_cases(discretisation.backend(), answerer.cases_at_once);
    return answerer;
}

} // namespace iganet
