#pragma once

#include "iganet/solve/solver.h"

namespace iganet {

/// The equations of one Newton step, with their preconditioner. Each field is measured in units of
/// its own size, which is what stop rules see.
class LinearSystem {
public:
    /// `solver` must outlive the system. `jacobian` is that at `coefficients`. Without an
    /// `inverse`, the solver gives the preconditioner.
    LinearSystem(const Solver& solver, Linearisation jacobian, const at::Tensor& coefficients,
                 LinearMap inverse = {});

    [[nodiscard]] at::Tensor in_units(const at::Tensor& coefficients) const {
        return units_.defined() ? coefficients / units_ : coefficients;
    }

    /// [case]: the length of a preconditioned residual.
    [[nodiscard]] at::Tensor merit(const at::Tensor& residual) const {
        return length(in_units(inverse_(residual))).squeeze(1);
    }

    /// For the negative of the correction.
    [[nodiscard]] KrylovResult solve(const StoppingCriterion& stop) const;

private:
    const Solver* solver_;
    Linearisation jacobian_;
    LinearMap inverse_;
    at::Tensor units_; ///< none for one field
};

} // namespace iganet
