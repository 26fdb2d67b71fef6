#include "iganet/solve/newton.h"

#include <cmath>

#include <fmt/format.h>

#include "iganet/linear/solve_progress.h"
#include "iganet/linear/stopping.h"

namespace iganet {
namespace {

/// The line search tries 2^-n of a step. Those past the first `usual_cuts` are for a step that
/// dwarfs the solution, as where the Jacobian nearly vanishes.
constexpr std::array halvings = {0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 19, 22, 26, 30};
constexpr int usual_cuts = 9;
/// A case that needs this cut in more than so many steps is better off with continuation.
constexpr int short_cut = 3;
constexpr int max_short_steps = 3;

/// A step of more than this, relative to where it leads, dwarfs the solution.
constexpr double huge_step = 0.9;

/// Armijo's constant: a share s of the step must lower the residual by s times this.
constexpr double sufficient_decrease = 0.1;

/// A lagged preconditioner serves for as long as it takes no more Krylov steps.
constexpr int max_lagged_steps = 15;

/// Where no step lowers the residual though the correction is this small, rounding is the cause.
constexpr double rounding_level = 1e-7;

constexpr int max_finishing_steps = 40;
/// After so many whole steps, a larger one shows that they diverge.
constexpr int free_whole_steps = 2;
constexpr double max_whole_step = 0.5;
/// Every other whole step of a slender solid is short, however far the solution is.
constexpr double near_for_solids = 1e-6;

} // namespace

std::pair<LinearSystem, KrylovResult> Newton::step(const Linearisation& jacobian,
                                                   const at::Tensor& active,
                                                   const at::Tensor& amplification) {
    for (;;) {
        const bool is_fresh = !lagged_;
        const LinearSystem system(iteration_->krylov, jacobian, std::exchange(lagged_, {}));
        const KrylovResult found = system.solve(until_forcing_term(
            is_fresh ? iteration_->max_krylov_steps : max_lagged_steps, active, amplification));
        if (is_fresh ||
            !any_of(found.unfinished | (active.unsqueeze(1) & length(found.x).isnan()))) {
            lagged_ = system.to_lag();
            return {system, found};
        }
    }
}

SolveResult Newton::approach(SolveResult state, const at::Tensor& active, int max_steps,
                             const at::Tensor& offset) {
    Linearisation jacobian = system().linearise(*batch_, state.coefficients);
    const bool zigzags = offset.defined() && is_solid(system().discretisation().problem());
    return iterate(std::move(state), active, std::move(jacobian),
                   {zigzags ? near_for_solids : near, max_steps, offset});
}

SolveResult Newton::finish(SolveResult state, at::Tensor active, double tolerance) {
    Linearisation jacobian = system().linearise(*batch_, state.coefficients);
    at::Tensor amplification;
    for (bool is_fresh = false; !is_fresh;) {
        is_fresh = !lagged_;
        const LinearSystem system(iteration_->krylov, jacobian, std::exchange(lagged_, {}));
        const auto [found, steps] =
            system.solve_for(iteration_->solver->parts().probe,
                             is_fresh ? iteration_->max_krylov_steps : max_lagged_steps, active);
        state.krylov_steps = state.krylov_steps + steps;
        amplification = found;
        is_fresh = is_fresh || !any_of(found.isnan());
        lagged_ = is_fresh ? system.to_lag() : LinearMap();
    }
    const at::Tensor is_unknown = amplification.isnan().squeeze(1);
    state.reasons = with_reason(state.reasons, active & is_unknown, StopReason::max_krylov_steps);
    active = active & is_unknown.logical_not();
    return any_of(active) ? iterate(std::move(state), active, std::move(jacobian),
                                    {tolerance, max_finishing_steps, {}, amplification})
                          : state;
}

SolveResult Newton::iterate(SolveResult state, at::Tensor active, Linearisation jacobian,
                            const Goal& goal) {
    const auto less_offset = [&](Linearisation own) {
        own.residual = goal.offset.defined() ? own.residual - goal.offset : own.residual;
        return own;
    };
    const auto stop = [&](const at::Tensor& cases, StopReason reason) {
        state.reasons = with_reason(state.reasons, active & cases, reason);
        active = active & cases.logical_not();
    };
    int number = 0;
    const SolveProgress progress([&] {
        const auto last = state.error_estimate.nan_to_num(0).masked_fill(active.logical_not(), 0);
        return fmt::format(
            "Newton step {}{}", number + 1,
            number == 0 ? "" : fmt::format(" after one of {:.1e}", last.max().item<double>()));
    });
    jacobian = less_offset(std::move(jacobian));
    at::Tensor short_steps = at::zeros_like(state.iterations);
    for (; number < goal.max_steps && any_of(active); ++number) {
        const auto [linear, change] = step(jacobian, active, goal.amplification);
        state.krylov_steps = state.krylov_steps + change.steps.squeeze(1);
        const at::Tensor merit = linear.merit(jacobian.residual);
        const at::Tensor size = size_of(change.x, state.coefficients - change.x);
        stop(merit.isfinite().logical_not() | size.isnan(), StopReason::not_finite);
        stop(change.unfinished.squeeze(1), StopReason::max_krylov_steps);
        state.error_estimate = at::where(active, size, state.error_estimate);
        state.error = pick(active, change.x, state.error);
        stop(size <= (goal.amplification.defined() ? goal.tolerance : rounding_level),
             StopReason::converged);
        if (!any_of(active)) {
            break;
        }
        state.iterations = state.iterations + change.steps.squeeze(1) * active;

        if (goal.offset.defined()) {
            state.coefficients = pick(active, state.coefficients - change.x, state.coefficients);
            stop(size <= goal.tolerance, StopReason::converged);
            stop(size > (number < free_whole_steps ? HUGE_VAL : max_whole_step),
                 StopReason::max_newton_steps);
            jacobian = less_offset(system().linearise(*batch_, state.coefficients));
            // The stresses in those states change the stiffness too much for old factors.
            lagged_ = is_solid(system().discretisation().problem()) ? LinearMap() : lagged_;
            continue;
        }
        // Each case halves its step until its preconditioned residual falls.
        const at::Tensor from = state.coefficients;
        at::Tensor searching = active;
        const int cuts = any_of(active & (size > huge_step)) ? count(halvings) : usual_cuts;
        for (int cut = 0; cut < cuts && any_of(searching); ++cut) {
            const double share = std::ldexp(1.0, -halvings.at(cut));
            short_steps += cut == short_cut ? searching : at::zeros_like(searching);
            state.coefficients = pick(searching, from - share * change.x, state.coefficients);
            jacobian = less_offset(system().linearise(*batch_, state.coefficients));
            const at::Tensor reached = linear.merit(jacobian.residual);
            searching =
                searching & (reached < (1 - sufficient_decrease * share) * merit).logical_not();
        }
        state.coefficients = pick(searching, from, state.coefficients);
        stop(size <= goal.tolerance, StopReason::converged);
        stop(searching & (size < rounding_level), StopReason::stagnated);
        stop(searching | (short_steps > max_short_steps), StopReason::line_search_failed);
    }
    stop(active, StopReason::max_newton_steps);
    return state;
}

} // namespace iganet
