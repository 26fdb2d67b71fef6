#pragma once

#include "iganet/solve/solver.h"

namespace iganet {

/// Solves from a good start, and only as far as asked. It trusts the amplification that a few cases
/// have shown, and so spares each case the probe and the last estimate of Solver::solve(). That
/// suits cases to learn from, whose faults show in the validation.
class WarmSolver {
public:
    /// `near` are rough solutions of the `typical` cases.
    WarmSolver(Solver solver, const Batch& typical, const at::Tensor& near);

    /// The error that may be left is the larger of these.
    struct Goal {
        double share = 0;    ///< of the change from the start
        at::Tensor accuracy; ///< [case, 1]: of the solution
    };
    struct Result {
        at::Tensor coefficients; ///< NaN in a case that has no solution
        double krylov_steps = 0; ///< of all cases together
        at::Tensor is_slow;      ///< [case, 1]: those whose Krylov steps ran out
    };
    /// `start` must hold the Dirichlet data. Cases that go badly are left to the Solver.
    [[nodiscard]] Result operator()(const Batch& batch, const at::Tensor& start,
                                    const Goal& goal) const;

    [[nodiscard]] const Solver& solver() const { return solver_; }
    [[nodiscard]] const Preconditioner& preconditioner() const { return *krylov_.preconditioner; }

private:
    [[nodiscard]] double probed_amplification(const Batch& typical, const at::Tensor& near) const;
    /// Its coefficients are NaN where it has not got there.
    [[nodiscard]] Result iterate(const Batch& batch, const at::Tensor& start,
                                 const Goal& goal) const;

    Solver solver_;
    Attempt way_;
    KrylovSolver krylov_{};
    double amplification_ = NAN; ///< NaN if the probe was not found
};

} // namespace iganet
