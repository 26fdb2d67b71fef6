#include "iganet/solve/continuation.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/linear/solve_progress.h"

#include "iganet/solve/stability.h"

namespace iganet {
namespace {

constexpr int max_homotopy_stages = 100;
constexpr int max_steps_of_stage = 16;
constexpr double first_stage = 1.0 / 32;

/// The next stage after one that succeeds, and after one that fails.
constexpr double stage_growth = 2.5;
constexpr double stage_shrinkage = 0.25;

/// A stage that must be shorter than this share of the way so far, or than the second, has met a
/// fold.
constexpr double min_stage_share = 1e-4;
constexpr double min_stage = 1e-7;

constexpr int max_pseudo_steps = 120;

/// A step in pseudo-time is taken if it leaves less than this share of the residual of its own
/// equation, and the next is longer by the growth if it leaves less than the second.
constexpr double max_left_share = 0.5;
constexpr double small_left_share = 0.15;
constexpr double pseudo_step_growth = 3;
constexpr double pseudo_step_shrinkage = 0.125;

/// The inertia no longer counts once it takes less than this share of the residual.
constexpr double negligible_inertia = 0.1;

void log_restart(const at::Tensor& active, std::string_view how) {
    if (logs_solves()) {
        spdlog::debug("restart   {} from the initial guess, by {}",
                      counted(active.sum().item<std::int64_t>(), "case"), how);
    }
}

/// [case, coefficient]: the integral of each function, and 0 for a pressure.
at::Tensor lumped_mass(const Discretisation& discretisation, const Batch& batch) {
    const Space& space = discretisation.space();
    at::Tensor mass = at::zeros({batch.size(), space.size()}, discretisation.options());
    for (int field = 0; field < count(space.fields()); ++field) {
        if (space.fields()[field].multiplier_of) {
            continue;
        }
        const at::Tensor volumes =
            discretisation.volumes([&](int patch) { return space.basis(patch, field); })(batch);
        for (int component = 0; component < space.fields()[field].components; ++component) {
            Selection(space.layers(field, component), mass.device()).put(mass, volumes.squeeze(1));
        }
    }
    return mass;
}

/// Each scalar field at its mean, and the vectors at zero.
at::Tensor at_rest(const Discretisation& discretisation, const at::Tensor& guess) {
    at::Tensor rest = at::zeros_like(guess);
    for (int field = 0; field < count(discretisation.problem().fields); ++field) {
        if (const Selection& own = discretisation.field(field);
            !discretisation.problem().fields[field].is_vector) {
            own.take(rest).copy_(own.take(guess).mean(1, true));
        }
    }
    return rest;
}

/// From `base`, whose Dirichlet data go over into those of `guess`.
SolveResult follow(Newton& newton, SolveResult state, at::Tensor active, const at::Tensor& base,
                   const at::Tensor& guess) {
    const at::Tensor residual = newton.system().residual(newton.batch(), base);
    const at::Tensor reasons = state.reasons;
    at::Tensor done = at::zeros({active.size(0)}, guess.options());
    at::Tensor stage = done + first_stage;
    const SolveProgress progress([&] {
        return fmt::format("homotopy at {:.3g}%",
                           100 * done.masked_fill(active.logical_not(), 1).min().item<double>());
    });
    state.coefficients = pick(active, base, state.coefficients);
    for (int number = 0; number < max_homotopy_stages && any_of(active); ++number) {
        const at::Tensor from = state.coefficients;
        const at::Tensor next = (done + stage).clamp_max(1);
        state.coefficients = pick(active, from + (next - done).unsqueeze(1) * (guess - base), from);
        state = newton.approach(std::move(state), active, max_steps_of_stage,
                                residual * (1 - next).unsqueeze(1));
        const at::Tensor succeeds =
            active & is_solved(state) & is_unstable(newton, state.coefficients).logical_not();
        state.coefficients = pick(succeeds, state.coefficients, from);
        stage = (next - done) * at::where(succeeds, stage_growth, stage_shrinkage);
        done = at::where(succeeds, next, done);
        active = active & (done < 1) & (stage > min_stage_share * done + min_stage);
    }
    state.reasons = at::where(done == 1, state.reasons, reasons);
    return state;
}

} // namespace

SolveResult by_homotopy(Newton& newton, SolveResult state, at::Tensor active,
                        const at::Tensor& guess) {
    log_restart(active, "a homotopy");
    const at::Tensor rest = at_rest(newton.system().discretisation(), guess);
    state = follow(newton, std::move(state), active, rest, guess);
    active = active & is_solved(state).logical_not() & (rest != guess).any(1);
    return any_of(active) ? follow(newton, std::move(state), active, guess, guess) : state;
}

SolveResult by_pseudo_time(Newton& newton, SolveResult state, at::Tensor active,
                           const at::Tensor& guess) {
    log_restart(active, "pseudo-time");
    const DiscreteSystem& system = newton.system();
    const Batch& batch = newton.batch();
    const at::Tensor mass = lumped_mass(system.discretisation(), batch);
    state.coefficients = pick(active, guess, state.coefficients);

    // The first step would change the coefficients by about their own size, or by 1.
    Linearisation jacobian = system.linearise(batch, state.coefficients);
    at::Tensor rate = quotient(jacobian.residual, mass).abs().mean(1, true) /
                      state.coefficients.abs().mean(1, true).clamp_min(1);
    int number = 0;
    const SolveProgress progress([&] { return fmt::format("step {} in pseudo-time", number + 1); });
    for (; number < max_pseudo_steps && any_of(active); ++number) {
        jacobian.shift = rate * mass;
        const auto [linear, change] = newton.step(jacobian, active);
        state.krylov_steps = state.krylov_steps + change.steps.squeeze(1);
        const at::Tensor next = state.coefficients - change.x;
        const at::Tensor inertia = jacobian.shift * change.x;
        system.constraints().shared_dofs().average(inertia);
        const at::Tensor before = linear.merit(jacobian.residual);
        const at::Tensor left = linear.merit(system.residual(batch, next) - inertia) / before;
        const at::Tensor is_taken = active & (left < max_left_share);
        state.coefficients = pick(is_taken, next, state.coefficients);
        state.iterations = state.iterations + change.steps.squeeze(1) * is_taken;
        rate =
            rate / at::where(is_taken, at::where(left < small_left_share, pseudo_step_growth, 1.0),
                             pseudo_step_shrinkage)
                       .unsqueeze(1);
        const at::Tensor is_near = is_taken & (newton.size_of(change.x, next) <= Newton::near) &
                                   (linear.merit(inertia) < negligible_inertia * before);
        state.reasons = with_reason(state.reasons, is_near, StopReason::converged);
        active = active & is_near.logical_not() & before.isfinite();
        jacobian = system.linearise(batch, state.coefficients);
    }
    return state;
}

} // namespace iganet
