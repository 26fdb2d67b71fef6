#include "iganet/operator/discrete_system.h"

namespace iganet {

DiscreteSystem::DiscreteSystem(const Discretisation& discretisation, bool may_be_indefinite)
    : op_(discretisation), lift_(discretisation), linear_(discretisation.problem().is_linear()),
      definite_(!may_be_indefinite) {}

Linearisation DiscreteSystem::linearise(const Batch& batch, const at::Tensor& coefficients) const {
    Linearisation jacobian = op_.linearise(batch, coefficients);
    constraints().make_compatible(batch, jacobian.residual);
    // The fluxes across an interface cancel; left apart, they would drown a small residual.
    constraints().shared_dofs().average(jacobian.residual);
    return jacobian;
}

at::Tensor DiscreteSystem::apply(const Linearisation& jacobian, const at::Tensor& direction) const {
    at::Tensor image = op_.apply(jacobian, direction);
    // As for the residual: conjugate gradients would diverge on what their rounding leaves.
    constraints().shared_dofs().average(image);
    return image;
}

} // namespace iganet
