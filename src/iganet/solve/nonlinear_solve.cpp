#include <spdlog/spdlog.h>

#include "iganet/solve/continuation.h"
#include "iganet/solve/stability.h"

namespace iganet {
namespace {

constexpr int max_newton_steps = 40;
/// An attempt that may take so many Krylov steps is much cheaper than the next, and so does not
/// leave continuation to that.
constexpr int steps_to_persist = 300;

/// One correction can be far from the error, so a start is measured against a solution this good.
constexpr double reference_tolerance = 1e-8;

SolveResult by_newton_alone(Newton& newton, SolveResult state, const at::Tensor& active,
                            const at::Tensor& first) {
    state.coefficients = pick(active, first, state.coefficients);
    return newton.approach(std::move(state), active, max_newton_steps);
}

/// Loads unstable cases again, in steps. Where that ends no better, they stay, with a warning.
SolveResult stable_if_possible(Newton& newton, SolveResult state, double tolerance) {
    const Solver& solver = *newton.iteration().solver;
    const Problem& problem = newton.system().discretisation().problem();
    const Batch& batch = newton.batch();
    at::Tensor unstable = is_solved(state) & is_unstable(newton, state.coefficients);
    if (!any_of(unstable)) {
        return state;
    }
    SolveResult again = state;
    again.reasons = with_reason(again.reasons, unstable, StopReason::max_newton_steps);
    again = by_homotopy(newton, std::move(again), unstable, solver.initial_guess(batch));
    again = newton.finish(again, unstable & is_solved(again), tolerance);
    const at::Tensor is_better = unstable & is_solved(again);
    state = {pick(is_better, again.coefficients, state.coefficients),
             at::where(is_better, again.error_estimate, state.error_estimate),
             again.iterations,
             at::where(is_better, again.reasons, state.reasons),
             again.krylov_steps,
             pick(is_better, again.error, state.error)};
    unstable &= is_better.logical_not();
    if (any_of(unstable)) {
        std::call_once(solver.parts().warns_of_instability, [&] {
            spdlog::warn(
                "the equilibrium is unstable{}: the load is past a buckling load. A small "
                "side load would choose the buckled shape",
                for_case(problem.parameters,
                         to_vector(batch.parameters[unstable.nonzero()[0].item<std::int64_t>()])));
        });
    }
    return state;
}

} // namespace

SolveResult solve_by_newton(const Iteration& iteration, const Batch& batch, const at::Tensor& start,
                            double tolerance) {
    Newton newton(iteration, batch);
    const double goal = std::min(tolerance, reference_tolerance);
    const auto options = start.options();
    const at::Tensor no_steps = at::zeros({batch.size()}, options.dtype(at::kLong));
    SolveResult best{start,    at::full({batch.size()}, NAN, options),
                     no_steps, reasons_like(start, StopReason::max_newton_steps),
                     no_steps, at::zeros_like(start)};
    const auto solve_rest = [&](const auto& approach, const at::Tensor& first) {
        at::Tensor open = is_solved(best).logical_not();
        if (!iteration.is_last) {
            open &= has_reason(best.reasons, StopReason::max_krylov_steps).logical_not();
        }
        if (any_of(open)) {
            best = approach(newton, std::move(best), open, first);
        }
        if (const at::Tensor near = open & is_solved(best); any_of(near)) {
            best = newton.finish(std::move(best), near, goal);
        }
    };
    solve_rest(by_newton_alone, start);
    if (!all_of(is_solved(best))) {
        const at::Tensor guess = iteration.solver->initial_guess(batch);
        if (!guess.equal(start)) {
            solve_rest(by_newton_alone, guess);
        }
        if (iteration.is_last || iteration.max_krylov_steps >= steps_to_persist) {
            solve_rest(by_homotopy, guess);
            if (!iteration.krylov.discretisation().problem().geometry.time) {
                solve_rest(by_pseudo_time, guess);
            }
        }
    }

    best = stable_if_possible(newton, std::move(best), goal);

    const at::Tensor solved = is_solved(best);
    const at::Tensor error =
        newton.size_of(start - best.coefficients, best.coefficients).maximum(best.error_estimate);
    const at::Tensor moves = solved & (error > tolerance);
    const at::Tensor estimate =
        at::where(moves, best.error_estimate, error).masked_fill(solved.logical_not(), NAN);
    return {
        pick(moves, best.coefficients, start),
        estimate,
        best.iterations * moves,
        at::where(solved, reasons_for(estimate, tolerance, StopReason::not_finite), best.reasons),
        best.krylov_steps,
        pick(moves, best.error, start - best.coefficients + best.error)};
}

} // namespace iganet
