#include "iganet/solve/stability.h"

namespace iganet {
namespace {

/// The search ends after so many steps, or when the residual has fallen by this factor.
constexpr int max_search_steps = 100;
constexpr double search_reduction = 1e-4;
/// A Jacobian that is symmetric to this share belongs to an energy.
constexpr double max_asymmetry = 1e-10;

} // namespace

at::Tensor is_unstable(const Newton& newton, const at::Tensor& coefficients) {
    const Iteration& iteration = newton.iteration();
    const Batch& batch = newton.batch();
    const DiscreteSystem& system = *iteration.krylov.system;
    at::Tensor found = at::zeros({batch.size(), 1}, coefficients.options().dtype(at::kBool));
    if (!is_solid(system.discretisation().problem())) {
        return found.squeeze(1);
    }
    // Conjugate gradients, preconditioned with the stiffness at rest, soon meet a direction whose
    // energy the load has turned negative.
    const Linearisation rest = system.linearise(batch, at::zeros_like(coefficients));
    const Linearisation loaded = system.linearise(batch, coefficients);
    const at::Tensor probe = iteration.solver->parts().probe.expand_as(coefficients).clone();
    const at::Tensor forth = probe * system.apply(loaded, coefficients);
    const at::Tensor back = coefficients * system.apply(loaded, probe);
    const at::Tensor has_energy = (forth - back).sum(1).abs() < max_asymmetry * back.abs().sum(1);
    const LinearMap action = [&](const at::Tensor& direction) {
        const at::Tensor image = system.apply(loaded, direction);
        found |= (direction * image).sum(1, true) *
                     (direction * system.apply(rest, direction)).sum(1, true) <
                 0;
        return image;
    };
    at::Tensor initial;
    const auto continues = [&](int step, const at::Tensor& residual, const at::Tensor& /*x*/) {
        initial = step == 0 ? length(residual) : initial;
        return found.logical_not() & (length(residual) > search_reduction * initial);
    };
    const Preconditioner& preconditioner = *iteration.krylov.preconditioner;
    conjugate_gradients(action, preconditioner.set_up(rest), probe, {max_search_steps, continues},
                        preconditioner.deflates());
    return found.squeeze(1) & has_energy;
}

} // namespace iganet
