#pragma once

#include "iganet/precond/reference_lu.h"
#include "iganet/solve/solver.h"

/// The measurements from which select_strategy() chooses.
namespace iganet {

/// log10 of what `steps` Krylov steps leave of a smooth error, in the mean over the cases of
/// `jacobian`. The error comes from `smoother`, so that rivals can be tried on the same one.
double digits_left(const KrylovSolver& solver, const Preconditioner& smoother,
                   const Linearisation& jacobian, int steps);

/// The largest entry of the preconditioned difference between Linearisation::action and the
/// Operator's, for a probe, in units of its fields.
double error_of_quick_action(const KrylovSolver& solver, const Linearisation& jacobian);

/// What probes show of a `way` in these cases, if that holds for others like them.
std::optional<KnownAmplification> probe_family(const Solver& solver, const Attempt& way,
                                               const CaseTable& cases);

/// Some cases, and where their solves start and end.
struct TrialCases {
    Batch batch;
    at::Tensor starts;
    at::Tensor solutions;

    [[nodiscard]] std::int64_t size() const { return batch.size(); }
    [[nodiscard]] TrialCases only(const Solver& solver, const at::Tensor& rows) const;
    /// With their solutions, and without those that do not converge.
    [[nodiscard]] TrialCases solved(const Solver& solver) const;

    /// [case]: the Krylov steps of an inexact Newton step from the start, up to `max_steps`.
    [[nodiscard]] at::Tensor first_steps(const Solver& solver, double max_steps) const;
    /// The Krylov steps that take away most of an error, with the Jacobian at the solution.
    [[nodiscard]] int steps_needed(const Solver& solver, double max_steps) const;

    [[nodiscard]] std::shared_ptr<const ReferenceLU> as_references(const Solver& solver) const;
    /// The `kept` cases that best stand for all, by greedy k-medoids on the signatures that
    /// `single` gives them; and the others.
    [[nodiscard]] std::pair<TrialCases, TrialCases>
    medoids(const Solver& solver, const ReferenceLU& single, std::int64_t kept) const;
};

} // namespace iganet
