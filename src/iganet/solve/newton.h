#pragma once

#include "iganet/solve/linear_system.h"

namespace iganet {

/// Inexact Newton with a line search for a batch, and continuation for the cases where that fails.
class Newton {
public:
    Newton(const Solver& solver, const Batch& batch, const Attempt& attempt)
        : solver_(&solver), batch_(&batch), attempt_(attempt) {}

    /// As Solver::solve(). A case that does not converge keeps its start, with the estimate NaN.
    [[nodiscard]] SolveResult solve(const at::Tensor& start, double tolerance) const;

private:
    struct Result : SolveResult {
        at::Tensor converged; ///< [case]
    };

    /// A direct attempt keeps its factors in `inverse`.
    [[nodiscard]] std::pair<LinearSystem, KrylovResult> newton_step(const Linearisation& jacobian,
                                                                    const at::Tensor& coefficients,
                                                                    const at::Tensor& active,
                                                                    LinearMap& inverse) const;
    /// Brings the residual less `offset`, which may be undefined, to zero in the `active` cases.
    [[nodiscard]] Result iterate(Result state, at::Tensor active, double tolerance,
                                 const at::Tensor& offset) const;
    /// Starts the cases that have not converged again.
    [[nodiscard]] Result by_continuation(Result state, const at::Tensor& guess, int stages,
                                         double tolerance) const;

    const Solver* solver_;
    const Batch* batch_;
    Attempt attempt_;
};

} // namespace iganet
