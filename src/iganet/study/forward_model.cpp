#include "iganet/study/forward_model.h"

#include "iganet/backend/pipeline_kernel.h"
#include "iganet/model/quantity_pipelines.h"
#include "iganet/solve/strategy.h"

namespace iganet::study {
namespace {

/// A solve that stops above this is no answer.
constexpr double worst_noise = 1e-6;
/// About so many solves finish a search.
constexpr double solves_of_a_search = 200;
/// Sensors locate their points for each case on the host, so larger batches gain nothing.
constexpr std::int64_t max_batch = 256;

Rows rows_of(const at::Tensor& table) {
    const at::Tensor values = on_host(table);
    Rows rows;
    for (std::int64_t row = 0; row < values.size(0); ++row) {
        rows.push_back(vector_of(span_of(values).subspan(row * values.size(1), values.size(1))));
    }
    return rows;
}

Solver solver_over_ranges(Evaluator& evaluator, const Unknowns& unknowns) {
    Rows points = scattered_points(unknowns.size(), max_trial_cases - 2, 0);
    points.insert(points.end(), {Vector::Zero(unknowns.size()), Vector::Ones(unknowns.size())});
    const Query query{.cases = Cases(unknowns.cases(points))};
    return evaluator.solver_for(query.cases, evaluator.screen(query), solves_of_a_search);
}

} // namespace

ForwardModel::ForwardModel(const Discretisation& discretisation, const TrainedModel& trained,
                           const Unknowns& unknowns)
    : unknowns_(&unknowns), model_(&trained.model), quantities_(discretisation),
      evaluator_(discretisation, model_), solver_(solver_over_ranges(evaluator_, unknowns)) {}

Rows ForwardModel::in_batches(const Rows& points,
                              const std::function<at::Tensor(const Batch&)>& answer) const {
    const std::int64_t most = std::min(discretisation().cases_at_once(), max_batch);
    Rows rows;
    for (auto first = points.begin(); first != points.end();) {
        const auto last = first + std::min<std::int64_t>(most, points.end() - first);
        std::ranges::move(
            rows_of(answer(discretisation().batch(unknowns_->cases(Rows(first, last))))),
            std::back_inserter(rows));
        first = last;
    }
    return rows;
}

Response ForwardModel::by_network(const Observer& observer) const {
    return {[this, observer](const Rows& points) {
        return in_batches(
            points, [&](const Batch& batch) { return observer(batch, evaluator_.predict(batch)); });
    }};
}

at::Tensor ForwardModel::solutions(const Batch& batch) const {
    const SolveResult result = solver_.solve(batch, evaluator_.predict(batch), noise_);
    const at::Tensor failed = (result.error_estimate <= worst_noise).logical_not();
    noise_ = std::max(noise_, result.error_estimate.masked_fill(failed, 0).max().item<double>());
    return result.coefficients.masked_fill(failed.unsqueeze(1), NAN);
}

Response ForwardModel::by_solver(const Observer& observer,
                                 const Sensitivities& sensitivities) const {
    const auto values = [this, observer](const Rows& points) {
        return in_batches(points,
                          [&](const Batch& batch) { return observer(batch, solutions(batch)); });
    };
    const auto by_gradients = [=, this](const Rows& points, int each) {
        if (each != 1 + 2 * unknowns_->size()) {
            return values(points);
        }
        const at::Tensor all =
            to_tensor(unknowns_->cases(points), at::kCPU).unflatten(0, {-1, each});
        const std::int64_t most = std::min(discretisation().cases_at_once(), max_batch);
        Rows rows;
        for (const at::Tensor& cases : all.split(most)) {
            std::vector<Stencil> stencils(unknowns_->size());
            for (int next = 1; next < each; ++next) {
                const int axis = (next - 1) / 2;
                std::vector<double> offsets;
                for (std::size_t first = rows.size(); count(offsets) < cases.size(0);
                     first += each) {
                    offsets.push_back(points[first + next][axis] - points[first][axis]);
                }
                stencils[axis].parameters.at((next - 1) % 2) = cases.select(1, next).contiguous();
                stencils[axis].offsets.at((next - 1) % 2) =
                    to_tensor(offsets, {-1, 1}, at::kDouble);
            }
            const Batch batch = discretisation().batch(cases.select(1, 0).contiguous());
            const at::Tensor solved = solutions(batch);
            std::vector<at::Tensor> answers = {observer(batch, solved)};
            for (const auto& beside : sensitivities(batch, solved, stencils)) {
                answers.insert(answers.end(), beside.begin(), beside.end());
            }
            std::ranges::move(rows_of(at::stack(answers, 1).flatten(0, 1)),
                              std::back_inserter(rows));
        }
        return rows;
    };
    return {values, by_gradients};
}

Response ForwardModel::by_solver(const Observer& observer) const {
    return by_solver(observer, {solver_, observer});
}

Response ForwardModel::with_parameters(const Response& response) const {
    return response.then([this](const Vector& point, const Vector& values) {
        const std::vector<double> row = unknowns_->cases({point}).values;
        Vector all(values.size() + std::ssize(row));
        all << values, vector_of(row);
        return all;
    });
}

Response ForwardModel::quantities_by_solver(bool kinks) const {
    return with_parameters(
        kinks ? by_solver(std::cref(quantities_))
              : by_solver(std::cref(quantities_), {solver_, quantities_, unknowns_->size()}));
}

Response ForwardModel::quantities_by_network() const {
    const Problem& problem = discretisation().problem();
    const auto cases_at = [this](const Rows& points) {
        return to_tensor(unknowns_->cases(points), at::kCPU);
    };
    const PipelineKernel head =
        head_accuracy(*model_) != Head::Accuracy::rough
            ? host_pipeline(quantity_pipeline(*model_, {.takes_constants = true}))
            : nullptr;
    const int size = count(problem.quantities);
    // A parameter that the user has fixed may lie outside its range.
    if (!head || size == 0 || !any_of(head(cases_at({Vector::Zero(unknowns_->size())}))[-1] != 0)) {
        return with_parameters(by_network(std::cref(quantities_)));
    }
    const std::vector<int> varying = varying_columns(problem.parameters);
    return with_parameters(
        {[=](const Rows& points) { return rows_of(head(cases_at(points)).slice(0, 0, size).t()); },
         [=, columns = to_indices({varying.begin(), varying.end()}, at::kCPU),
          jacobian = host_pipeline(jacobian_pipeline(*model_, {.takes_constants = true}))](
             const Rows& points, int each) {
             const at::Tensor cases = cases_at(points).unflatten(0, {-1, each});
             const at::Tensor centres = cases.narrow(1, 0, 1);
             const at::Tensor slopes =
                 jacobian(centres.squeeze(1)).slice(0, 0, -1).t().unflatten(1, {size, -1});
             return rows_of((head(centres.squeeze(1)).slice(0, 0, size).t().unsqueeze(1) +
                             (cases - centres).index_select(2, columns).bmm(slopes.mT()))
                                .flatten(0, 1));
         }});
}

} // namespace iganet::study
