#include "iganet/solve/linear_system.h"

namespace iganet {

LinearSystem::LinearSystem(const Solver& solver, Linearisation jacobian,
                           const at::Tensor& coefficients, LinearMap inverse)
    : solver_(&solver), jacobian_(std::move(jacobian)),
      inverse_(inverse ? std::move(inverse) : solver.preconditioner_at(jacobian_)) {
    if (const auto& sizes = solver.field_scales()) {
        units_ =
            sizes->units(sizes->of(coefficients).maximum(sizes->of(inverse_(jacobian_.residual))));
    }
}

KrylovResult LinearSystem::solve(const StoppingCriterion& stop) const {
    const auto out_of_units = [&](const at::Tensor& x) {
        return units_.defined() ? x * units_ : x;
    };
    const LinearMap a = [&](const at::Tensor& direction) {
        at::Tensor image = solver_->op().apply(jacobian_, out_of_units(direction));
        // As for the residual: conjugate gradients would diverge on what their rounding leaves.
        solver_->lift().linear_constraints().shared_dofs().average(image);
        return image;
    };
    const LinearMap inverse = [&](const at::Tensor& residual) {
        return in_units(inverse_(residual));
    };
    KrylovResult result;
    if (solver_->is_positive()) {
        // The rows are scaled like the columns, to keep the symmetry.
        result = conjugate_gradients([&](const at::Tensor& x) { return out_of_units(a(x)); },
                                     [&](const at::Tensor& r) { return inverse(in_units(r)); },
                                     out_of_units(jacobian_.residual), stop);
    } else {
        const double room = solver_->discretisation().backend().memory() / 16 /
                            static_cast<double>(2 * jacobian_.residual.nbytes());
        result = gcr(a, inverse, jacobian_.residual, stop,
                     static_cast<int>(std::clamp(room, 8.0, 250.0)));
    }
    result.x = out_of_units(result.x);
    solver_->lift().linear_constraints().remove_mean_pressure(jacobian_.batch, result.x);
    return result;
}

} // namespace iganet
