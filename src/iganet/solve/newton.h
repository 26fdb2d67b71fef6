#pragma once

#include "iganet/solve/iteration.h"
#include "iganet/solve/linear_system.h"

namespace iganet {

/// Inexact Newton with a backtracking line search, for the `active` cases [case] of a batch. A
/// SolveResult is its state.
class Newton {
public:
    /// Both must outlive it.
    Newton(const Iteration& iteration, const Batch& batch)
        : iteration_(&iteration), batch_(&batch) {}

    /// Comes near a zero of the residual in at most so many steps. That counts as converged. With
    /// an `offset` to take from the residual, this is a stage of a continuation, and takes whole
    /// steps: a slender body gets there only through states whose residual is far larger.
    [[nodiscard]] SolveResult approach(SolveResult state, const at::Tensor& active, int max_steps,
                                       const at::Tensor& offset = {});

    /// Goes on from there to the tolerance, by steps whose error a probe has bounded.
    [[nodiscard]] SolveResult finish(SolveResult state, at::Tensor active, double tolerance);

    /// The system of one step and its solution. The preconditioner is set up anew unless a lagged
    /// one still serves.
    [[nodiscard]] std::pair<LinearSystem, KrylovResult> step(const Linearisation& jacobian,
                                                             const at::Tensor& active,
                                                             const at::Tensor& amplification = {});

    [[nodiscard]] const Iteration& iteration() const { return *iteration_; }
    [[nodiscard]] const Batch& batch() const { return *batch_; }
    [[nodiscard]] const DiscreteSystem& system() const { return *iteration_->krylov.system; }

    /// [case]: the size of a change, relative to where it leads.
    [[nodiscard]] at::Tensor size_of(const at::Tensor& change, const at::Tensor& result) const {
        return iteration_->solver->norm().ratio(*batch_, change, result);
    }

    /// A step of this size is near the solution.
    static constexpr double near = 1e-3;

private:
    struct Goal {
        double tolerance;
        int max_steps;
        at::Tensor offset;
        at::Tensor amplification; ///< without it, the last step is taken too
    };

    /// `jacobian` is that of the state, without the offset.
    [[nodiscard]] SolveResult iterate(SolveResult state, at::Tensor active, Linearisation jacobian,
                                      const Goal& goal);

    const Iteration* iteration_;
    const Batch* batch_;
    LinearMap lagged_;
};

/// [case]: whether the iteration has found a solution, as far as rounding allows.
inline at::Tensor is_solved(const SolveResult& state) {
    return has_reason(state.reasons, StopReason::converged) |
           has_reason(state.reasons, StopReason::stagnated);
}

/// Whether a problem is steady and its one field a vector, as a displacement is.
inline bool is_solid(const Problem& problem) {
    return !problem.geometry.time && problem.fields.size() == 1 && problem.fields.front().is_vector;
}

/// The rows of `these` in the `cases` [case], and else those of `others`.
inline at::Tensor pick(const at::Tensor& cases, const at::Tensor& these, const at::Tensor& others) {
    return at::where(cases.unsqueeze(1), these, others);
}

} // namespace iganet
