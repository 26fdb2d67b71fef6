#pragma once

#include "iganet/solve/krylov_solver.h"

namespace iganet {

/// J x = R for one Newton step, with its preconditioner set up. Each field is measured in units of
/// its own size, which is what stopping criteria see.
class LinearSystem {
public:
    /// `solver` must outlive the system. `jacobian` is that at `coefficients`. A `lagged`
    /// preconditioner, set up for an earlier Jacobian, takes the place of a fresh one.
    LinearSystem(const KrylovSolver& solver, Linearisation jacobian, const at::Tensor& coefficients,
                 LinearMap lagged = {});

    [[nodiscard]] at::Tensor in_units(const at::Tensor& coefficients) const {
        return units_.defined() ? coefficients / units_ : coefficients;
    }
    /// [case]: the length of a preconditioned residual.
    [[nodiscard]] at::Tensor merit(const at::Tensor& residual) const {
        return length(in_units(inverse_(residual))).squeeze(1);
    }
    /// The preconditioner if it is one to lag, and else nothing.
    [[nodiscard]] LinearMap to_lag() const {
        return solver_->preconditioner->is_lagged() ? inverse_ : LinearMap();
    }
    /// For the negative of the correction.
    [[nodiscard]] KrylovResult solve(const StoppingCriterion& stop) const;

private:
    const KrylovSolver* solver_;
    Linearisation jacobian_;
    LinearMap inverse_;
    at::Tensor units_; ///< none for one field
};

} // namespace iganet
