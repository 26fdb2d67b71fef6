#include "iganet/study/forward_model.h"

#include "iganet/check/case_checker.h"

namespace iganet::study {
namespace {

/// A solve that stops above this is no answer.
constexpr double worst_noise = 1e-6;

Solver solver_for(const Discretisation& discretisation, const Unknowns& unknowns) {
    Rows points = scattered_points(unknowns.size(), 8, 0);
    points.insert(points.end(), {Vector(unknowns.size(), 0), Vector(unknowns.size(), 1)});
    const CaseTable typical = unknowns.cases(points);
    return {discretisation, typical, CaseChecker(discretisation).check(typical).may_be_indefinite};
}

} // namespace

ForwardModel::ForwardModel(const Discretisation& discretisation, const TrainedModel& trained,
                           const Unknowns& unknowns)
    : unknowns_(&unknowns),
      model_(trained.model.discretisation(), model_of(trained.text), Precision::float64, 0),
      predict_(predictor_for(model_, discretisation)),
      solver_(solver_for(discretisation, unknowns)) {
    restore(model_.state(), trained.model.state());
}

Rows ForwardModel::in_batches(const Rows& points, const Observer& observer) const {
    const std::int64_t most = std::min<std::int64_t>(discretisation().cases_at_once(), 256);
    Rows rows;
    for (auto first = points.begin(); first != points.end();) {
        const auto last = first + std::min<std::int64_t>(most, points.end() - first);
        const Batch batch = discretisation().batch(unknowns_->cases(Rows(first, last)));
        const at::Tensor values = on_host(observer(batch, predict_(batch, solver_.lift())));
        for (auto row = span_of(values); !row.empty(); row = row.subspan(values.size(1))) {
            rows.emplace_back(row.begin(), row.begin() + values.size(1));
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
        const SolveResult answers = solver_.solve(batch, start, noise_);
        const at::Tensor estimates = on_host(answers.error_estimate);
        const at::Tensor failed = (estimates <= worst_noise).logical_not();
        noise_ = std::max(noise_, estimates.masked_fill(failed, 0).max().item<double>());
        return observer(batch, answers.coefficients).masked_fill(failed.unsqueeze(1), NAN);
    });
}

} // namespace iganet::study
