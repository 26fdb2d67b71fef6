#include "iganet/solve/linear_system.h"

namespace iganet {
namespace {

/// GCR restarts when its vectors fill this share of the memory, but within these numbers of steps.
constexpr double gcr_memory_share = 1.0 / 16;
constexpr double min_restart = 8;
constexpr double max_restart = 250;

} // namespace

LinearSystem::LinearSystem(const KrylovSolver& solver, Linearisation jacobian,
                           const at::Tensor& coefficients, LinearMap lagged)
    : solver_(&solver), jacobian_(std::move(jacobian)),
      inverse_(lagged ? std::move(lagged) : solver.preconditioner->set_up(jacobian_)) {
    if (const auto& scales = solver.scales) {
        units_ = scales->units(
            scales->of(coefficients).maximum(scales->of(inverse_(jacobian_.residual))));
    }
}

KrylovResult LinearSystem::solve(const StoppingCriterion& stop) const {
    const DiscreteSystem& system = *solver_->system;
    const auto out_of_units = [&](const at::Tensor& x) {
        return units_.defined() ? x * units_ : x;
    };
    const LinearMap a = [&](const at::Tensor& direction) {
        return system.apply(jacobian_, out_of_units(direction));
    };
    const LinearMap inverse = [&](const at::Tensor& residual) {
        return in_units(inverse_(residual));
    };
    KrylovResult result;
    if (solver_->method == KrylovMethod::cg) {
        // The rows are scaled like the columns, to keep the symmetry.
        result = conjugate_gradients([&](const at::Tensor& x) { return out_of_units(a(x)); },
                                     [&](const at::Tensor& r) { return inverse(in_units(r)); },
                                     out_of_units(jacobian_.residual), stop);
    } else {
        const double room = gcr_memory_share * system.discretisation().backend().memory() /
                            static_cast<double>(2 * jacobian_.residual.nbytes());
        result = gcr(a, inverse, jacobian_.residual, stop,
                     static_cast<int>(std::clamp(room, min_restart, max_restart)));
    }
    result.x = out_of_units(result.x);
    system.constraints().remove_mean_pressure(jacobian_.batch, result.x);
    return result;
}

} // namespace iganet
