#include "iganet/solve/newton.h"

#include <cmath>

namespace iganet {
namespace {

constexpr int max_iterations = 40;
/// Those past the first `usual_cuts` are for a step that dwarfs the solution, as where the Jacobian
/// nearly vanishes.
constexpr std::array halvings = {0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 19, 22, 26, 30};
constexpr int usual_cuts = 9;
/// The factors of an earlier Jacobian serve for as long as they take no more.
constexpr int stale_steps = 15;
/// Where no step lowers the residual though the correction is this small, rounding is the cause.
constexpr double rounding_level = 1e-7;

at::Tensor pick(const at::Tensor& cases, const at::Tensor& these, const at::Tensor& others) {
    return at::where(cases.unsqueeze(1), these, others);
}

} // namespace

std::pair<LinearSystem, KrylovResult> Newton::newton_step(const Linearisation& jacobian,
                                                          const at::Tensor& coefficients,
                                                          const at::Tensor& active,
                                                          LinearMap& inverse) const {
    for (bool is_fresh = !inverse;; is_fresh = true) {
        if (is_fresh && attempt_.direct) {
            inverse = {}; // Its memory is needed.
            inverse = solver_->inverse_at(jacobian);
        }
        const LinearSystem system(*solver_, jacobian, coefficients, inverse);
        const KrylovResult step =
            system.solve(until_rough(is_fresh ? attempt_.max_steps : stale_steps, active));
        if (is_fresh || !any_of(step.unfinished)) {
            return {system, step};
        }
    }
}

Newton::Result Newton::iterate(Result state, at::Tensor active, double tolerance,
                               const at::Tensor& offset) const {
    const auto linearise = [&](const at::Tensor& coefficients) {
        Linearisation result = solver_->linearise(*batch_, coefficients);
        result.residual = offset.defined() ? result.residual - offset : result.residual;
        return result;
    };
    state.converged = state.converged & active.logical_not();
    Linearisation jacobian = linearise(state.coefficients);
    LinearMap inverse;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
        const auto [system, step] = newton_step(jacobian, state.coefficients, active, inverse);
        const at::Tensor merit = system.merit(jacobian.residual);
        active = active & merit.isfinite();
        const at::Tensor size = solver_->norm().ratio(*batch_, step.x, state.coefficients - step.x);
        active = active & step.unfinished.squeeze(1).logical_not() & size.isnan().logical_not();
        state.error_estimate = at::where(active, size, state.error_estimate);
        state.converged = state.converged | (active & (size <= tolerance));
        active = active & (size > tolerance);
        if (!any_of(active)) {
            break;
        }
        state.iterations = state.iterations + step.steps.squeeze(1) * active;

        // Each case halves its step until its preconditioned residual falls.
        const at::Tensor from = state.coefficients;
        at::Tensor searching = active;
        const int cuts = any_of(active & (size > 0.9)) ? count(halvings) : usual_cuts;
        for (int cut = 0; cut < cuts && any_of(searching); ++cut) {
            const double share = std::ldexp(1.0, -halvings.at(cut));
            state.coefficients = pick(searching, from - share * step.x, state.coefficients);
            jacobian = linearise(state.coefficients);
            const at::Tensor reached = system.merit(jacobian.residual);
            searching = searching & (reached < (1 - 0.1 * share) * merit).logical_not();
        }
        state.coefficients = pick(searching, from, state.coefficients);
        state.converged = state.converged | (searching & (size < rounding_level));
        active = active & searching.logical_not();
    }
    return state;
}

Newton::Result Newton::by_continuation(Result state, const at::Tensor& guess, int stages,
                                       double tolerance) const {
    // The guess solves the problem less its own residual, which is then given back in stages.
    const at::Tensor residual = solver_->linearise(*batch_, guess).residual;
    at::Tensor active = state.converged.logical_not();
    state.coefficients = pick(active, guess, state.coefficients);
    for (int stage = 1; stage <= stages && any_of(active); ++stage) {
        const double done = std::pow(static_cast<double>(stage) / stages, 2);
        state = iterate(std::move(state), active, stage == stages ? tolerance : 1e-3,
                        residual * (1 - done));
        active = active & state.converged;
    }
    return state;
}

SolveResult Newton::solve(const at::Tensor& start, double tolerance) const {
    const auto options = start.options();
    const at::Tensor all = at::ones({batch_->size()}, options.dtype(at::kBool));
    Result best{{start, at::full({batch_->size()}, NAN, options),
                 at::zeros({batch_->size()}, options.dtype(at::kLong))},
                all};
    // One correction can be far from the error, so the start is measured against a solution.
    const double accuracy = std::min(tolerance, 1e-8);
    best = iterate(std::move(best), all, accuracy, {});
    if (!all_of(best.converged)) {
        const at::Tensor guess = solver_->initial_guess(*batch_);
        for (const int stages : {1, 6, 24}) {
            if (stages > 1 ? attempt_.is_last : !guess.equal(start)) {
                best = by_continuation(std::move(best), guess, stages, accuracy);
            }
        }
    }
    const at::Tensor error = solver_->norm()
                                 .ratio(*batch_, start - best.coefficients, best.coefficients)
                                 .maximum(best.error_estimate);
    const at::Tensor moves = best.converged & (error > tolerance);
    return {
        pick(moves, best.coefficients, start),
        at::where(moves, best.error_estimate, error).masked_fill(best.converged.logical_not(), NAN),
        best.iterations * moves};
}

} // namespace iganet
