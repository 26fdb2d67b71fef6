#pragma once

#include "iganet/solve/krylov_solver.h"

namespace iganet {

/// J x = R for one Newton step, with its preconditioner set up. Each field is measured in units of
/// its own size, which is what stopping criteria see.
class LinearSystem {
public:
    /// `solver` must outlive the system. A `lagged` preconditioner, set up for an earlier Jacobian,
    /// takes the place of a fresh one.
    LinearSystem(const KrylovSolver& solver, Linearisation jacobian, LinearMap lagged = {});

    [[nodiscard]] const Linearisation& jacobian() const { return jacobian_; }

    /// Goes on to other coefficients with the same Jacobian, as a linear problem has.
    void move_to(const at::Tensor& coefficients);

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
    [[nodiscard]] KrylovResult solve(const StoppingCriterion& stop) const {
        return solve(jacobian_.residual, stop);
    }
    /// For another right-hand side, which DiscreteSystem::assemble() has had.
    [[nodiscard]] KrylovResult solve(const at::Tensor& load, const StoppingCriterion& stop) const;

    struct Probed {
        at::Tensor amplification; ///< [case, 1]; NaN where the probe was not found
        at::Tensor steps;         ///< [case]
    };

    /// Solves for `probe` in the `active` cases [case]. Its right-hand side comes from the
    /// Operator, so this also tries a QuickAction.
    [[nodiscard]] Probed solve_for(const at::Tensor& probe, int max_steps,
                                   const at::Tensor& active) const;

private:
    void find_units();

    [[nodiscard]] at::Tensor out_of_units(const at::Tensor& x) const {
        return units_.defined() ? x * units_ : x;
    }

    /// The result is in units.
    [[nodiscard]] KrylovResult iterate(const LinearMap& inverse, const at::Tensor& residual,
                                       const StoppingCriterion& stop) const;

    const KrylovSolver* solver_;
    Linearisation jacobian_;
    LinearMap inverse_;
    at::Tensor units_; ///< none for one field
};

} // namespace iganet
