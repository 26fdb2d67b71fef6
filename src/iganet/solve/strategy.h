#pragma once

#include <variant>

#include "iganet/solve/solver.h"

/// Every choice of a method is made here.
namespace iganet {

/// The most cases on which preconditioners are tried.
inline constexpr std::int64_t max_trial_cases = 24;
/// Fewer solves than this repay no trial.
inline constexpr std::int64_t min_solves_for_trials = 2 * max_trial_cases;

/// What a solver will be asked to do.
namespace workload {

/// So many solves, of cases like these. With no cases, nothing is tried.
struct Solves {
    CaseTable cases;
    double count = 1;
    bool goes_on = false;      ///< whether more will follow, however few at a time
    bool are_warm = false;     ///< whether most are those of a WarmSolver
    double seconds = HUGE_VAL; ///< for all of them, of which trials may take a small share
};

/// A few solves of the family of `coarse`, on a finer mesh.
struct Refinement {
    const Solver* coarse;
};

/// The corrections of a training loss: a fixed number of Krylov steps, many times over.
struct Corrections {
    Batch batch; ///< some cases, which have these solutions
    at::Tensor solutions;
    int steps;     ///< with the solver's present preconditioner
    int max_steps; ///< what stands for a correction that never suffices
    /// Measures the steps with another.
    std::function<int(const PreconditionerPtr&)> steps_with;
};

/// The same with the preconditioner that has this name, as an earlier run has found it best.
struct Repetition {
    Batch batch;
    at::Tensor solutions;
    std::string_view preconditioner;
};

} // namespace workload

using Workload = std::variant<workload::Solves, workload::Refinement, workload::Corrections,
                              workload::Repetition>;

/// The quickest way through a workload, on the parts of `solver`. That works in double precision if
/// anything is to be tried. For corrections, it is only their preconditioner.
Strategy select_strategy(const Solver& solver, const Workload& work);

/// A solver with the strategy for `work`. Its parts are fitted to the first few `typical` cases,
/// which a CaseChecker must have passed.
Solver make_solver(const SystemPtr& system, const CaseTable& typical,
                   const Workload& work = workload::Solves());

/// Only the SolverParts::base of such a solver. If `products` is reduced, a preconditioner in
/// float32 multiplies in it.
KrylovSolver make_krylov_solver(const SystemPtr& system, const CaseTable& typical,
                                Precision products = Precision::float64);

HarmonicLifting make_lifting(const SystemPtr& system, const CaseTable& typical);

} // namespace iganet
