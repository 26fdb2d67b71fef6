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

} // namespace

SolveResult solve_linear(const Iteration& iteration, const Batch& batch, const at::Tensor& start,
                         double tolerance) {
    const KrylovSolver& krylov = iteration.krylov;
    const auto options = start.options();
    SolveResult result{start, at::full({batch.size()}, HUGE_VAL, options),
                       at::zeros({batch.size()}, options.dtype(at::kLong))};
    result.krylov_steps = result.iterations.clone();
    at::Tensor active = at::ones({batch.size()}, options.dtype(at::kBool));
    at::Tensor out_of_steps;
    LinearMap lagged;
    // Each round measures the error of the present coefficients, and replaces only those that miss
    // the tolerance. So an estimate always belongs to the coefficients that it comes back with.
    for (int round = 0;; ++round) {
        const LinearSystem system(krylov, krylov.system->linearise(batch, result.coefficients),
                                  result.coefficients, lagged);
        lagged = system.to_lag();
        const KrylovResult step = system.solve(
            until_error_is_known(iteration.max_krylov_steps, active,
                                 system.in_units(result.coefficients), tolerance, krylov.method));
        result.krylov_steps += step.steps.squeeze(1);
        at::Tensor better = result.coefficients - step.x;
        const at::Tensor estimate = iteration.solver->norm().ratio(batch, step.x, better);
        const at::Tensor unfinished = step.unfinished.squeeze(1);
        const at::Tensor stagnates = estimate > stagnation_ratio * result.error_estimate;
        result.error_estimate =
            at::where(active, estimate.masked_fill(unfinished, NAN), result.error_estimate);
        out_of_steps = round == 0 ? unfinished : at::where(active, unfinished, out_of_steps);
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
