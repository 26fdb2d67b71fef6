#include "iganet/train/snapshots.h"

#include <ATen/ops/ones_like.h>
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

/// The basis may miss so many times the error of a solve, whose noise it should not take up.
constexpr double basis_over_solve = 2;
/// A solve may leave so many times its accuracy.
constexpr double noise_over_accuracy = 3;
constexpr double max_noise_share = 1e-4;
/// A rise counts as at least this share of its offset; less is mostly rounding.
constexpr double min_rise_share = 1e-6;
/// A solution counts as at least this share of its amplitude, so that one that vanishes does not
/// drown the rest. One that is zero counts as its amplitude.
constexpr double min_size_share = 0.05;
constexpr double min_normalised_size = 1e-6;

} // namespace

Snapshots::Snapshots(const WarmSolver& solver, const CaseChecker& checker, Model& model,
                     const Ranks& ranks)
    : solver_(&solver), checker_(&checker), model_(&model), ranks_(ranks),
      roots_(field_lengths(
          at::ones({1, discretisation().space().size()}, discretisation().options()))) {}

at::Tensor Snapshots::agreed(const at::Tensor& own) const {
    const at::Tensor copy = own.contiguous();
    copy_from_first(ranks_, copy);
    return copy;
}

at::Tensor Snapshots::field_lengths(const at::Tensor& values) const {
    std::vector<at::Tensor> columns;
    for (int field = 0; field < reduced().fields(); ++field) {
        columns.push_back(length(discretisation().field(field).take(values)));
    }
    return at::cat(columns, 1);
}

at::Tensor Snapshots::sizes(const at::Tensor& parameters, const at::Tensor& lengths) const {
    const std::optional<FieldScales>& scales = solver_->solver().krylov().scales;
    const at::Tensor means = lengths / roots_;
    return roots_ * (scales ? scales->floored(means) : means)
                        .maximum(min_rise_share * reduced().field_offsets(parameters).abs());
}

at::Tensor Snapshots::sizes_by_mode(const at::Tensor& parameters,
                                    const at::Tensor& coordinates) const {
    const ReducedBasis& basis = reduced().basis();
    const at::Tensor own = sizes(parameters, basis.lengths(coordinates));
    return own.masked_fill(own == 0, 1).index_select(1, basis.fields());
}

at::Tensor Snapshots::relative_length(const at::Tensor& parameters, const at::Tensor& change,
                                      const at::Tensor& values) const {
    const at::Tensor misses = field_lengths(change);
    const at::Tensor whole =
        sizes(parameters, field_lengths(values - reduced().offsets(parameters)));
    return quotient(misses, whole.maximum(misses)).amax(1);
}

at::Tensor Snapshots::rise_shares(const at::Tensor& parameters, const at::Tensor& values) const {
    const at::Tensor rises =
        sizes(parameters, field_lengths(values - reduced().offsets(parameters)));
    return (rises / field_lengths(values).maximum(rises)).nan_to_num(1).amin(1, true);
}

Targets Snapshots::targets(const at::Tensor& parameters, const at::Tensor& coordinates,
                           bool normalised) const {
    const ReducedBasis& basis = reduced().basis();
    const at::Tensor amplitudes = reduced().amplitudes(parameters);
    const at::Tensor shares = sizes(parameters, basis.lengths(coordinates)) / amplitudes;
    const at::Tensor factors =
        normalised ? shares.clamp_min(min_normalised_size) : at::ones_like(shares);
    return {at::cat({factors.log(),
                     coordinates / (amplitudes * factors).index_select(1, basis.fields())},
                    1),
            (factors / shares.clamp_min(min_size_share * factors))
                .masked_fill(shares == 0, 1)
                .amax(1, true)};
}

at::Tensor Snapshots::encode(const at::Tensor& parameters, const at::Tensor& solutions,
                             double accuracy, std::int64_t most_modes) {
    const at::Tensor rises = solutions - reduced().offsets(parameters);
    return reduced().basis().extend(
        rises, basis_over_solve * accuracy * sizes(parameters, field_lengths(rises)), most_modes,
        std::bind_front(&Snapshots::agreed, this));
}

Snapshots::Solved Snapshots::solve(const at::Tensor& parameters, const at::Tensor& starts,
                                   double accuracy, std::int64_t most_modes) {
    at::Tensor solutions = at::zeros_like(starts);
    const at::Tensor steps = at::zeros({1}, at::kDouble);
    ranks_.together([&] {
        const Ranks::Share share = ranks_.share(parameters.size(0));
        if (share.size == 0) {
            return;
        }
        const auto own = [&](const at::Tensor& rows) {
            return rows.narrow(0, share.first, share.size);
        };
        const Batch batch = discretisation().batch(own(parameters));
        const at::Tensor start = model_->admissible(
            batch.parameters, solver_->solver().lift()(batch), model_->free().take(own(starts)));
        // The solver's accuracy is relative to the fields with their offsets.
        const WarmSolver::Result result =
            (*solver_)(batch, start, {.accuracy = accuracy * rise_shares(batch.parameters, start)});
        // What is left of a solution that vanishes is the noise of its solve.
        const at::Tensor offsets = reduced().offsets(batch.parameters);
        const at::Tensor vanishes =
            length(result.coefficients - offsets) <
            std::min(noise_over_accuracy * accuracy, max_noise_share) * length(start - offsets);
        own(solutions).copy_(at::where(vanishes, offsets, result.coefficients));
        steps.fill_(result.krylov_steps);
    });
    sum_over(ranks_, solutions);
    sum_over(ranks_, steps);

    const at::Tensor is_lost = length(solutions).squeeze(1).isfinite().logical_not();
    Solved solved{.rows = is_lost.logical_not().nonzero().flatten().cpu(),
                  .krylov_steps = steps.item<double>() / static_cast<double>(parameters.size(0))};
    const auto kept = [&](const at::Tensor& all) {
        return solved.rows.size(0) == all.size(0)
                   ? all
                   : all.index_select(0, solved.rows.to(all.device()));
    };
    if (const auto row = first_row(is_lost)) {
        checker_->check(to_table(parameters.index_select(0, is_lost.nonzero().flatten())));
        if (!std::exchange(has_warned_, true)) {
            spdlog::warn(
                "the solver does not converge{}; training leaves out such cases, and the model's "
                "answers near them are guesses",
                for_case(discretisation().problem().parameters, to_vector(parameters[*row])));
        }
    }
    if (solved.rows.size(0) > 0) {
        solutions = kept(solutions);
        solved.error =
            ranks_.of_first(relative_length(kept(parameters), solutions - kept(starts), solutions)
                                .mean()
                                .item<double>());
        solved.coordinates = encode(kept(parameters), solutions, accuracy, most_modes);
    }
    return solved;
}

at::Tensor Snapshots::residuals(const at::Tensor& parameters) const {
    const Solver& solver = solver_->solver();
    const at::Tensor all = at::zeros({parameters.size(0)}, at::kDouble);
    const Ranks::Share share = ranks_.share(parameters.size(0));
    const std::int64_t together = discretisation().cases_at_once();
    for (std::int64_t done = 0; done < share.size; done += together) {
        const std::int64_t size = std::min(together, share.size - done);
        const Batch batch = discretisation().batch(parameters.narrow(0, share.first + done, size));
        const at::Tensor answers = model_->predict(batch.parameters, solver.lift()(batch));
        const Linearisation jacobian = solver.system().linearise(batch, answers);
        const at::Tensor change =
            solver.krylov().preconditioner->set_up(jacobian)(jacobian.residual);
        all.narrow(0, share.first + done, size)
            .copy_(relative_length(batch.parameters, change, answers).nan_to_num(1));
    }
    sum_over(ranks_, all);
    return all;
}

} // namespace iganet
