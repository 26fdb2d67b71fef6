#pragma once

#include "iganet/solve/solver.h"

/// The outer iterations behind Solver::solve(). Both keep its contract, for one Attempt.
namespace iganet {

struct Iteration {
    const Solver* solver; ///< for its norm and its initial guess
    KrylovSolver krylov;
    int max_krylov_steps; ///< of one linear solve
    const std::optional<KnownAmplification>* known;
    bool is_last; ///< whether to persist where it goes badly, as no attempt follows
};

/// Iterative refinement: Krylov solves on the true residual, until its correction is small.
SolveResult solve_linear(const Iteration& iteration, const Batch& batch, const at::Tensor& start,
                         double tolerance);

/// Newton's method, and continuation where that fails. A case
/// that does not converge keeps its start, with the estimate NaN.
SolveResult solve_by_newton(const Iteration& iteration, const Batch& batch, const at::Tensor& start,
                            double tolerance);

} // namespace iganet
