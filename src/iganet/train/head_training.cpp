#include "iganet/train/head_training.h"

#include "iganet/base/stopwatch.h"
#include "iganet/model/quantity_pipelines.h"
#include "iganet/train/exchange.h"

namespace iganet {
namespace {

/// A first guess: the network and the lifting take about as long as the quantities.
constexpr double field_path_over_quantities = 2;
constexpr std::int64_t max_known_head_cases = 256;

} // namespace

bool wants_head(const Problem& problem) {
    return !why_family_has_no_head(problem.parameters) && !head_quantities(problem).empty();
}

double measure_field_path(const RunParts& parts, const QuantitySet& quantities) {
    const Batch batch = parts.pilot->batch().slice(0, parts.discretisation().cases_at_once());
    const at::Tensor solutions = parts.pilot->solutions().slice(0, 0, batch.size());
    const Stopwatch watch;
    std::ignore = quantities(batch, solutions);
    return parts.ranks().of_first(field_path_over_quantities * watch.seconds() /
                                  static_cast<double>(batch.size() * parts.ranks().size()));
}

std::optional<Head> train_head(const RunParts& parts, const QuantitySet& quantities,
                               const SolvedCases& known, const HeadEffort& effort) {
    const Discretisation& discretisation = parts.discretisation();
    const Problem& problem = discretisation.problem();
    const Ranks& ranks = parts.ranks();
    const auto indices = [](const std::vector<int>& positions) {
        return to_indices({positions.begin(), positions.end()}, at::kCPU);
    };
    const at::Tensor columns = indices(varying_columns(problem.parameters));
    const at::Tensor outputs = indices(head_quantities(problem));
    const at::Tensor middle = to_tensor(middle_case(problem.parameters), {1, -1}, at::kDouble);

    Teacher teacher{[&](const at::Tensor& cases) {
        const at::Tensor all = middle.repeat({cases.size(0), 1}).index_copy_(1, columns, cases);
        at::Tensor values = at::zeros({cases.size(0), outputs.size(0)}, at::kDouble);
        ranks.together([&] {
            const Ranks::Share share = ranks.share(cases.size(0));
            for (std::int64_t done = 0; done < share.size;) {
                const std::int64_t size =
                    std::min(discretisation.cases_at_once(), share.size - done);
                const Batch batch = discretisation.batch(all.narrow(0, share.first + done, size));
                const at::Tensor fields =
                    parts.model->predict(batch.parameters, parts.solver().lift()(batch));
                values.narrow(0, share.first + done, size)
                    .copy_(quantities(batch, fields).index_select(1, outputs));
                done += size;
            }
        });
        sum_over(ranks, values);
        return values;
    }};
    const at::Tensor solutions = known.solutions().slice(0, 0, max_known_head_cases);
    teacher.cases =
        on_host(known.batch().parameters.slice(0, 0, solutions.size(0))).index_select(1, columns);
    teacher.truths = known.in_chunks(solutions, std::cref(quantities)).index_select(1, outputs);
    teacher.errors = (teacher.answer(teacher.cases) - teacher.truths).abs();

    Parameters varying;
    for (const int column : varying_columns(problem.parameters)) {
        varying.push_back(problem.parameters[column]);
    }
    return fit_head(varying, teacher, effort, ranks);
}

} // namespace iganet
