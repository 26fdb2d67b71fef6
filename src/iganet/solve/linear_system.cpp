#include "iganet/solve/linear_system.h"

#include "iganet/linear/stopping.h"

namespace iganet {
namespace {

/// GCR restarts when its vectors fill this share of the memory, but within these numbers of steps.
constexpr double gcr_memory_share = 1.0 / 16;
constexpr double min_restart = 8;
constexpr double max_restart = 250;

} // namespace

LinearSystem::LinearSystem(const KrylovSolver& solver, Linearisation jacobian, LinearMap lagged)
    : solver_(&solver), jacobian_(std::move(jacobian)) {
    if (solver.action) {
        jacobian_.action = solver.action(jacobian_);
    }
    inverse_ = lagged ? std::move(lagged) : solver.preconditioner->set_up(jacobian_);
    find_units();
}

void LinearSystem::find_units() {
    if (const auto& scales = solver_->scales) {
        units_ = scales->units(
            scales->of(jacobian_.coefficients).maximum(scales->of(inverse_(jacobian_.residual))));
    }
}

void LinearSystem::move_to(const at::Tensor& coefficients) {
    jacobian_.coefficients = coefficients;
    jacobian_.residual = solver_->system->residual(jacobian_.batch, coefficients);
    find_units();
}

KrylovResult LinearSystem::iterate(const LinearMap& inverse, const at::Tensor& residual,
                                   const StoppingCriterion& stop) const {
    const DiscreteSystem& system = *solver_->system;
    const LinearMap a = [&](const at::Tensor& direction) {
        return system.apply(jacobian_, out_of_units(direction));
    };
    if (solver_->method == KrylovMethod::cg) {
        // The rows are scaled like the columns, to keep the symmetry.
        return conjugate_gradients(
            [&](const at::Tensor& x) { return out_of_units(a(x)); },
            [&](const at::Tensor& r) { return in_units(inverse(in_units(r))); },
            out_of_units(residual), stop, solver_->preconditioner->deflates());
    }
    const double room = gcr_memory_share * system.discretisation().backend().memory() /
                        static_cast<double>(2 * residual.nbytes());
    return gcr(
        a, [&](const at::Tensor& r) { return in_units(inverse(r)); }, residual, stop,
        static_cast<int>(std::clamp(room, min_restart, max_restart)));
}

KrylovResult LinearSystem::solve(const at::Tensor& load, const StoppingCriterion& stop) const {
    KrylovResult result = iterate(inverse_, load, stop);
    result.x = out_of_units(result.x);
    solver_->system->constraints().remove_mean_pressure(jacobian_.batch, result.x);
    return result;
}

LinearSystem::Probed LinearSystem::solve_for(const at::Tensor& probe, int max_steps,
                                             const at::Tensor& active) const {
    // A pressure's constant cannot be found, so neither the probe nor an iterate has one.
    const auto without_constant = [&](at::Tensor x) {
        solver_->system->constraints().remove_mean_pressure(jacobian_.batch, x);
        return x;
    };
    const at::Tensor wanted = without_constant(out_of_units(probe.repeat({active.size(0), 1})));
    Linearisation exact = jacobian_;
    exact.action = nullptr;
    const auto search = [&](const at::Tensor& target, const at::Tensor& cases) {
        Probed found;
        const KrylovResult result =
            iterate([&](const at::Tensor& r) { return without_constant(inverse_(r)); },
                    solver_->system->apply(exact, target),
                    until_probe_is_found(max_steps, cases, in_units(target), found.amplification));
        const at::Tensor is_stuck = found.amplification.isnan().squeeze(1);
        found.amplification.masked_fill_(result.unfinished, NAN);
        found.steps = result.steps.squeeze(1);
        return std::tuple(found, is_stuck, in_units(target) - result.x);
    };
    auto [probed, is_stuck, missed] = search(wanted, active);
    // Rounding in the right-hand side of a rough probe can itself move the softest modes. What was
    // missed is smooth, and so is found by itself unless the solver is blind to it.
    if (any_of(is_stuck)) {
        const Probed again =
            std::get<Probed>(search(out_of_units(missed / missed.abs().amax(1, true)), is_stuck));
        probed.amplification.masked_fill_(is_stuck.unsqueeze(1) & again.amplification.isfinite(),
                                          max_amplification);
        probed.steps += again.steps;
    }
    return probed;
}

} // namespace iganet
