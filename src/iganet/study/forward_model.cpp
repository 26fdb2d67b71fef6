#include "iganet/study/forward_model.h"

#include "iganet/solve/strategy.h"

namespace iganet::study {
namespace {

/// A solve that stops above this is no answer.
constexpr double worst_noise = 1e-6;
/// About so many solves finish a search.
constexpr double solves_of_a_search = 200;
/// Sensors locate their points for each case on the host, so larger batches gain nothing.
constexpr std::int64_t max_batch = 256;

Solver solver_over_ranges(Evaluator& evaluator, const Unknowns& unknowns) {
    Rows points = scattered_points(unknowns.size(), max_trial_cases - 2, 0);
    points.insert(points.end(), {Vector::Zero(unknowns.size()), Vector::Ones(unknowns.size())});
    const Query query{.cases = Cases(unknowns.cases(points))};
    return evaluator.solver_for(query.cases, evaluator.screen(query), solves_of_a_search);
}

} // namespace

ForwardModel::ForwardModel(const Discretisation& discretisation, const TrainedModel& trained,
                           const Unknowns& unknowns)
    : unknowns_(&unknowns),
      model_(trained.model.discretisation(), trained.settings, Precision::float64, 0),
      evaluator_(discretisation, &model_), solver_(solver_over_ranges(evaluator_, unknowns)) {
    model_.load(trained.model.state());
}

Rows ForwardModel::in_batches(const Rows& points, const Observer& observer) const {
    const std::int64_t most = std::min(discretisation().cases_at_once(), max_batch);
    Rows rows;
    for (auto first = points.begin(); first != points.end();) {
        const auto last = first + std::min<std::int64_t>(most, points.end() - first);
        const Batch batch = discretisation().batch(unknowns_->cases(Rows(first, last)));
        const at::Tensor values = on_host(observer(batch, evaluator_.predict(batch)));
        for (auto row = span_of(values); !row.empty(); row = row.subspan(values.size(1))) {
            rows.push_back(vector_of(row.first(values.size(1))));
        }
        first = last;
    }
    return rows;
}

Response ForwardModel::by_network(const Observer& observer) const {
    return [this, observer](const Rows& points) { return in_batches(points, observer); };
}

Response ForwardModel::by_solver(const Observer& observer) const {
    return by_network([this, observer](const Batch& batch, const at::Tensor& start) {
        const SolveResult result = solver_.solve(batch, start, noise_);
        const at::Tensor estimates = on_host(result.error_estimate);
        const at::Tensor failed = (estimates <= worst_noise).logical_not();
        noise_ = std::max(noise_, estimates.masked_fill(failed, 0).max().item<double>());
        return observer(batch, result.coefficients).masked_fill(failed.unsqueeze(1), NAN);
    });
}

} // namespace iganet::study
