#include <cmath>

#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/linear/stopping.h"
#include "iganet/solve/iteration.h"
#include "iganet/solve/linear_system.h"

namespace iganet {
namespace {

constexpr int max_newton_steps = 40;
/// The line search tries 2^-n of a step. Those past the first `usual_cuts` are for a step that
/// dwarfs the solution, as where the Jacobian nearly vanishes.
constexpr std::array halvings = {0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 19, 22, 26, 30};
constexpr int usual_cuts = 9;
/// A step of more than this, relative to where it leads, dwarfs the solution.
constexpr double huge_step = 0.9;
/// Armijo's constant: a share s of the step must lower the residual by s times this.
constexpr double sufficient_decrease = 0.1;
/// A lagged preconditioner serves for as long as it takes no more Krylov steps.
constexpr int max_lagged_steps = 15;
/// Where no step lowers the residual though the correction is this small, rounding is the cause.
constexpr double rounding_level = 1e-7;
/// One correction can be far from the error, so a start is measured against a solution this good.
constexpr double reference_tolerance = 1e-8;
/// The stages of each homotopy that is tried in turn. One stage is a plain restart.
constexpr std::array homotopy_stages = {1, 6, 24};
/// Of each stage but the last.
constexpr double stage_tolerance = 1e-3;

at::Tensor pick(const at::Tensor& cases, const at::Tensor& these, const at::Tensor& others) {
    return at::where(cases.unsqueeze(1), these, others);
}

/// [case]: whether the iteration has found a solution, as far as rounding allows.
at::Tensor is_solved(const SolveResult& state) {
    return has_reason(state.reasons, StopReason::converged) |
           has_reason(state.reasons, StopReason::stagnated);
}

class Newton {
public:
    Newton(const Iteration& iteration, const Batch& batch)
        : iteration_(&iteration), batch_(&batch) {}

    /// Brings the residual less `offset`, which may be undefined, to zero in the `active` cases.
    [[nodiscard]] SolveResult iterate(SolveResult state, at::Tensor active, double tolerance,
                                      const at::Tensor& offset) const {
        const auto linearise = [&](const at::Tensor& coefficients) {
            Linearisation result = iteration_->krylov.system->linearise(*batch_, coefficients);
            result.residual = offset.defined() ? result.residual - offset : result.residual;
            return result;
        };
        const auto stop = [&](const at::Tensor& cases, StopReason reason) {
            state.reasons = with_reason(state.reasons, active & cases, reason);
            active = active & cases.logical_not();
        };
        Linearisation jacobian = linearise(state.coefficients);
        LinearMap lagged;
        for (int number = 0; number < max_newton_steps; ++number) {
            const auto [system, step] = newton_step(jacobian, state.coefficients, active, lagged);
            state.krylov_steps = state.krylov_steps + step.steps.squeeze(1);
            const at::Tensor merit = system.merit(jacobian.residual);
            const at::Tensor size =
                iteration_->solver->norm().ratio(*batch_, step.x, state.coefficients - step.x);
            stop(merit.isfinite().logical_not() | size.isnan(), StopReason::not_finite);
            stop(step.unfinished.squeeze(1), StopReason::max_krylov_steps);
            state.error_estimate = at::where(active, size, state.error_estimate);
            stop(size <= tolerance, StopReason::converged);
            if (!any_of(active)) {
                break;
            }
            state.iterations = state.iterations + step.steps.squeeze(1) * active;

            // Each case halves its step until its preconditioned residual falls.
            const at::Tensor from = state.coefficients;
            at::Tensor searching = active;
            const int cuts = any_of(active & (size > huge_step)) ? count(halvings) : usual_cuts;
            for (int cut = 0; cut < cuts && any_of(searching); ++cut) {
                const double share = std::ldexp(1.0, -halvings.at(cut));
                state.coefficients = pick(searching, from - share * step.x, state.coefficients);
                jacobian = linearise(state.coefficients);
                const at::Tensor reached = system.merit(jacobian.residual);
                searching =
                    searching & (reached < (1 - sufficient_decrease * share) * merit).logical_not();
            }
            state.coefficients = pick(searching, from, state.coefficients);
            stop(searching & (size < rounding_level), StopReason::stagnated);
            stop(searching, StopReason::line_search_failed);
        }
        stop(active, StopReason::max_newton_steps);
        return state;
    }

    /// Starts the unsolved cases again, on R(c) = (1 - s) R(guess) for s rising from 0 to 1.
    [[nodiscard]] SolveResult by_homotopy(SolveResult state, const at::Tensor& guess, int stages,
                                          double tolerance) const {
        const at::Tensor residual = iteration_->krylov.system->linearise(*batch_, guess).residual;
        at::Tensor active = is_solved(state).logical_not();
        if (logs_solves() && any_of(active)) {
            spdlog::debug("restart   {} from the initial guess, in {}",
                          counted(active.sum().item<std::int64_t>(), "case"),
                          counted(stages, "homotopy stage"));
        }
        state.coefficients = pick(active, guess, state.coefficients);
        for (int stage = 1; stage <= stages && any_of(active); ++stage) {
            const double done = std::pow(static_cast<double>(stage) / stages, 2);
            state = iterate(std::move(state), active, stage == stages ? tolerance : stage_tolerance,
                            residual * (1 - done));
            active = active & is_solved(state);
        }
        return state;
    }

private:
    /// Sets the preconditioner up anew unless a `lagged` one still serves.
    [[nodiscard]] std::pair<LinearSystem, KrylovResult> newton_step(const Linearisation& jacobian,
                                                                    const at::Tensor& coefficients,
                                                                    const at::Tensor& active,
                                                                    LinearMap& lagged) const {
        for (;;) {
            const bool is_fresh = !lagged;
            const LinearSystem system(iteration_->krylov, jacobian, coefficients,
                                      std::exchange(lagged, {}));
            const KrylovResult step = system.solve(until_forcing_term(
                is_fresh ? iteration_->max_krylov_steps : max_lagged_steps, active));
            if (is_fresh || !any_of(step.unfinished)) {
                lagged = system.to_lag();
                return {system, step};
            }
        }
    }

    const Iteration* iteration_;
    const Batch* batch_;
};

} // namespace

SolveResult solve_by_newton(const Iteration& iteration, const Batch& batch, const at::Tensor& start,
                            double tolerance) {
    const Newton newton(iteration, batch);
    const auto options = start.options();
    const double accuracy = std::min(tolerance, reference_tolerance);
    const at::Tensor no_steps = at::zeros({batch.size()}, options.dtype(at::kLong));
    SolveResult best =
        newton.iterate({start, at::full({batch.size()}, NAN, options), no_steps,
                        reasons_like(start, StopReason::max_newton_steps), no_steps},
                       at::ones({batch.size()}, options.dtype(at::kBool)), accuracy, {});
    if (!all_of(is_solved(best))) {
        const at::Tensor guess = iteration.solver->initial_guess(batch);
        for (const int stages : homotopy_stages) {
            if (stages > 1 ? iteration.is_last : !guess.equal(start)) {
                best = newton.by_homotopy(std::move(best), guess, stages, accuracy);
            }
        }
    }
    const at::Tensor solved = is_solved(best);
    const at::Tensor error = iteration.solver->norm()
                                 .ratio(batch, start - best.coefficients, best.coefficients)
                                 .maximum(best.error_estimate);
    const at::Tensor moves = solved & (error > tolerance);
    const at::Tensor estimate =
        at::where(moves, best.error_estimate, error).masked_fill(solved.logical_not(), NAN);
    return {
        pick(moves, best.coefficients, start), estimate, best.iterations * moves,
        at::where(solved, reasons_for(estimate, tolerance, StopReason::not_finite), best.reasons),
        best.krylov_steps};
}

} // namespace iganet
