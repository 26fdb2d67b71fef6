#pragma once

#include "iganet/operator/discrete_system.h"

/// A small preconditioned residual is no proof of a small error: a mode with hardly any energy, as
/// the bending of a strip, does not show in it. So each linear system first solves for a known
/// random vector, the probe. That shows how much its residuals understate its errors.
namespace iganet {

/// [1, coefficient], with entries near 1, and within the constraints. It has a constant, a slope
/// and noise in every component, and owes nothing to a preconditioner, whose blind spots it would
/// share.
at::Tensor make_probe(const DiscreteSystem& system);

/// What the probes of some cases have shown, for others like them. Only for linear, symmetric and
/// definite systems: their conditioning follows from the size and the spread of their coefficients,
/// whereas a resonance could lie between any two cases.
class KnownAmplification {
public:
    /// None unless all cases are well conditioned. `found` is [case, 1].
    static std::optional<KnownAmplification> from(const at::Tensor& signatures,
                                                  const at::Tensor& found);

    /// [case, number]: what cases are compared by.
    static at::Tensor signatures(const Linearisation& jacobian);

    /// [case, 1]; NaN for a case unlike those that were probed.
    [[nodiscard]] at::Tensor operator()(const Linearisation& jacobian) const;

private:
    at::Tensor low_;
    at::Tensor high_;
    double amplification_ = 0;
};

} // namespace iganet
