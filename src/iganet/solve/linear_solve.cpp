#include <cmath>

#include "iganet/linear/stopping.h"
#include "iganet/solve/iteration.h"
#include "iganet/solve/linear_system.h"

namespace iganet {
namespace {

constexpr int max_rounds = 12;
/// So many rounds may fail or stagnate before a case is given up.
constexpr int free_rounds = 3;
/// A round stagnates if it leaves more than this share of the error.
constexpr double stagnation_ratio = 0.5;
/// A start with this relative error is worse than the bare Dirichlet data.
constexpr double hopeless_error = 1e6;

/// Probes the cases whose amplification is not known. A few are taken out of their batch.
LinearSystem::Probed find_amplification(const Iteration& iteration, const LinearSystem& system) {
    const Linearisation& jacobian = system.jacobian();
    const std::int64_t cases = jacobian.batch.size();
    LinearSystem::Probed all{*iteration.known
                                 ? (**iteration.known)(jacobian)
                                 : at::full({cases, 1}, NAN, jacobian.residual.options()),
                             at::zeros({cases}, jacobian.residual.options().dtype(at::kLong))};
    const at::Tensor rows = all.amplification.isnan().squeeze(1).nonzero().flatten();
    const auto probe = [&](const LinearSystem& own) {
        // A solve takes about twice the steps of its probe.
        return own.solve_for(
            iteration.solver->parts().probe,
            iteration.max_krylov_steps / (iteration.is_last ? 1 : 2),
            at::ones({own.jacobian().batch.size()}, rows.options().dtype(at::kBool)));
    };
    if (rows.size(0) == cases) {
        return probe(system);
    }
    if (rows.size(0) > 0) {
        const DiscreteSystem& equations = *iteration.krylov.system;
        const Batch few =
            equations.discretisation().batch(jacobian.batch.parameters.index_select(0, rows));
        const auto [amplification, steps] = probe(
            LinearSystem(iteration.krylov,
                         equations.linearise(few, jacobian.coefficients.index_select(0, rows))));
        all.amplification.index_copy_(0, rows, amplification);
        all.steps.index_copy_(0, rows, steps);
    }
    return all;
}

} // namespace

SolveResult solve_linear(const Iteration& iteration, const Batch& batch, const at::Tensor& start,
                         double tolerance) {
    const KrylovSolver& krylov = iteration.krylov;
    const auto options = start.options();
    LinearSystem system(krylov, krylov.system->linearise(batch, start));
    const auto [amplification, probe_steps] = find_amplification(iteration, system);
    at::Tensor active = amplification.isfinite().squeeze(1);
    at::Tensor out_of_steps = active.logical_not() & (probe_steps > 0);
    SolveResult result{
        .coefficients = start,
        .error_estimate =
            at::full({batch.size()}, HUGE_VAL, options).masked_fill(active.logical_not(), NAN),
        .iterations = at::zeros_like(probe_steps),
        .krylov_steps = probe_steps,
        .error = at::zeros_like(start)};

    // Each round measures the error of the present coefficients, and replaces only those that miss
    // the tolerance. So an estimate always belongs to the coefficients that it comes back with.
    for (int round = 0; any_of(active); ++round) {
        if (round > 0) {
            system.move_to(result.coefficients);
        }
        const KrylovResult step =
            system.solve(until_error_is_known(iteration.max_krylov_steps, active, amplification,
                                              system.in_units(result.coefficients), tolerance));
        result.krylov_steps += step.steps.squeeze(1);
        at::Tensor better = result.coefficients - step.x;
        const at::Tensor estimate = iteration.solver->norm().ratio(batch, step.x, better);
        const at::Tensor unfinished = step.unfinished.squeeze(1);
        const at::Tensor stagnates = estimate > stagnation_ratio * result.error_estimate;
        result.error_estimate =
            at::where(active, estimate.masked_fill(unfinished, NAN), result.error_estimate);
        result.error = at::where(active.unsqueeze(1), step.x, result.error);
        out_of_steps = at::where(active, unfinished, out_of_steps);
        active &= ((estimate <= tolerance).logical_not() | unfinished) & std::isfinite(tolerance);
        if (round >= free_rounds) {
            active &= (stagnates | unfinished).logical_not();
        } else if (!iteration.is_last) {
            active &= unfinished.logical_not();
        }
        if (round + 1 == max_rounds || !any_of(active)) {
            break;
        }
        if (round == 0) {
            // No iteration reaches a solution that is zero to a relative tolerance, but the bare
            // Dirichlet data do.
            const at::Tensor afresh = (estimate < hopeless_error).logical_not();
            better = at::where(afresh.unsqueeze(1), krylov.system->lift()(batch), better);
        }
        result.coefficients = at::where(active.unsqueeze(1), better, result.coefficients);
        result.iterations += step.steps.squeeze(1) * active;
    }
    result.reasons =
        with_reason(reasons_for(result.error_estimate, tolerance, StopReason::not_finite),
                    out_of_steps, StopReason::max_krylov_steps);
    return result;
}

} // namespace iganet
