#include "iganet/solve/strategy.h"

#include <ATen/ops/arange.h>

#include "iganet/precond/direct_lu.h"
#include "iganet/precond/fast_diagonalisation.h"
#include "iganet/solve/trials.h"

namespace iganet {
namespace {

/// The default preconditioner is fitted to so many cases, or to fewer if they take more bytes.
constexpr double max_fitted_cases = 8;
constexpr double max_fitted_bytes = 2e8;
/// Newton's method needs no better start than a lifting of this relative error.
constexpr double lifting_tolerance = 1e-4;

/// Diagonal scaling is tried for so many steps, and for the longer number if those gain fewer than
/// `slow_digits`: a slow solver shows its rate only later, and makes a longer trial cheap.
constexpr int short_trial = 6;
constexpr int long_trial = 16;
constexpr double slow_digits = 1.3;
/// At this rate there is nothing to gain from scaling.
constexpr double fast_digits_per_step = 0.5;
/// Scaling must gain this many times the digits, and so many more. It costs a little, and where a
/// coefficient jumps within a patch its first steps are worse.
constexpr double scaling_gain = 1.15;
constexpr double scaling_margin = 0.05;

/// Of one linear solve that has nothing to fall back on.
constexpr int max_krylov_steps = 3000;
/// Krylov steps go on until they have cost as much as a factorisation, but for at least this many.
constexpr double min_steps_before_factoring = 100;
/// Of one linear solve with the Jacobian's own factors.
constexpr int max_direct_steps = 30;

constexpr std::int64_t max_references = 8;
/// Each reference needs room for so many factorisations, for the copies that training makes.
constexpr std::int64_t room_per_reference = 4;
/// Fewer cases than this cannot both supply references and judge them.
constexpr std::int64_t min_trial_cases = 8;
/// The steps that references take for two digits.
constexpr double reference_steps = 8;
/// Finding references costs some 16 factorisations, and a solve is some five times two digits.
constexpr double factorisations_per_solve = 3;
/// Trials of the default preconditioner end at these multiples of the steps that are tolerable.
constexpr double first_trial_reach = 3;
constexpr double second_trial_reach = 4;
/// A loss with references that needs more steps than this is tried without them.
constexpr int many_reference_steps = 8;
/// The steps that a loss can hope for with references.
constexpr int few_reference_steps = 3;

Batch fitted_cases(const Discretisation& discretisation, const CaseTable& typical) {
    const auto cases = static_cast<std::int64_t>(
        std::clamp(max_fitted_bytes / discretisation.bytes_per_case(), 1.0, max_fitted_cases));
    return discretisation.batch(to_tensor(typical, at::kCPU).slice(0, 0, cases));
}

InitialGuess make_initial_guess(const SystemPtr& system, const CaseTable& typical) {
    return system->is_linear()
               ? InitialGuess(system)
               : InitialGuess(system, make_lifting(system, typical), lifting_tolerance);
}

/// `plain`, which `solver` has, or the same with diagonal scaling if that is clearly faster.
PreconditionerPtr scaled_if_faster(const KrylovSolver& solver, const FastDiagonalisation& plain,
                                   const Linearisation& jacobian) {
    if (!plain.can_be_scaled()) {
        return solver.preconditioner;
    }
    int steps = short_trial;
    double left = digits_left(solver, plain, jacobian, steps);
    if (left > -slow_digits) {
        steps = long_trial;
        left = digits_left(solver, plain, jacobian, steps);
    }
    if (!(left > -fast_digits_per_step * steps)) {
        return solver.preconditioner;
    }
    const PreconditionerPtr scaled = plain.scaled();
    return digits_left(solver.with(scaled), plain, jacobian, steps) <
                   scaling_gain * left - scaling_margin
               ? scaled
               : solver.preconditioner;
}

KrylovSolver default_krylov_solver(const SystemPtr& system, const CaseTable& typical,
                                   const InitialGuess& guess, Precision products) {
    const at::ScalarType type = system->discretisation().type();
    const Batch batch = fitted_cases(system->discretisation(), typical);
    const Linearisation jacobian = system->op().linearise(batch, guess(batch));
    const auto plain = std::make_shared<const FastDiagonalisation>(
        system, jacobian,
        is_reduced(products) && type == at::kFloat ? products : full_precision(type));
    KrylovSolver solver{system, system->is_spd() ? KrylovMethod::cg : KrylovMethod::gcr, plain};
    solver.preconditioner = scaled_if_faster(solver, *plain, jacobian);
    solver.scales = FieldScales::fitted(*system, *solver.preconditioner, jacobian);
    return solver;
}

/// Iterates with `preconditioner`, and then solves directly if that is affordable. With none, it
/// only does the latter.
Strategy starting_with(const PreconditionerPtr& preconditioner, const SolverParts& parts) {
    const BlockTridiagonalLU& lu = *parts.lu;
    if (lu.cases_at_once() == 0) {
        return {{preconditioner ? preconditioner : parts.base.preconditioner, max_krylov_steps}};
    }
    const Attempt direct{std::make_shared<const DirectLU>(parts.lu, parts.base.preconditioner),
                         max_direct_steps, lu.cases_at_once()};
    if (!preconditioner) {
        return {direct};
    }
    const double steps = std::clamp<double>(lu.factor_cost() / preconditioner->step_cost(),
                                            min_steps_before_factoring, max_krylov_steps);
    return {{preconditioner, static_cast<int>(steps)}, direct};
}

/// Of so many cases; the others are left to try them on.
std::int64_t affordable_references(const Solver& solver, std::int64_t cases) {
    return std::min(
        {max_references, solver.parts().lu->cases_that_fit() / room_per_reference, cases / 2});
}

/// References among solved cases; none if they cannot be afforded.
PreconditionerPtr references_among(const Solver& solver, const Batch& batch,
                                   const at::Tensor& solutions) {
    const Batch few =
        batch.slice(0, std::min(max_trial_cases, solver.discretisation().cases_at_once()));
    const std::int64_t kept = affordable_references(solver, few.size());
    if (kept == 0) {
        return nullptr;
    }
    const TrialCases cases{few, solver.parts().initial_guess(few),
                           solutions.slice(0, 0, few.size())};
    const auto single =
        cases.only(solver, to_indices({0}, solutions.device())).as_references(solver);
    return cases.medoids(solver, *single, kept).first.as_references(solver);
}

/// References if the present preconditioner is slow, and they prove faster and are repaid.
PreconditionerPtr select_preconditioner(const Solver& solver, const workload::Solves& work) {
    const PreconditionerPtr& present = solver.krylov().preconditioner;
    if (work.count < min_solves_for_trials) {
        return present;
    }
    const Discretisation& discretisation = solver.discretisation();
    const std::int64_t size =
        std::min({max_trial_cases, work.cases.cases, discretisation.cases_at_once()});
    if (size < min_trial_cases || affordable_references(solver, size) == 0) {
        return present;
    }
    const Batch batch = discretisation.batch(
        to_tensor(work.cases, at::kCPU)
            .index_select(0, at::arange(size, at::kLong) * (work.cases.cases / size)));
    const at::Tensor starts = solver.initial_guess(batch);
    TrialCases cases{batch, starts, starts};
    const BlockTridiagonalLU& lu = *solver.parts().lu;
    const double tolerable = reference_steps * lu.solve_cost() +
                             factorisations_per_solve * lu.factor_cost() / work.count;
    const at::Tensor steps = cases.first_steps(solver, first_trial_reach * tolerable);
    if (steps.mean().item<double>() <= tolerable) {
        return present;
    }

    // The median case preconditions the solves of the others, among which the references are found.
    const auto using_it = [&](const PreconditionerPtr& other) {
        return solver.with(starting_with(other, solver.parts()));
    };
    const TrialCases median =
        cases.only(solver, steps.argsort().narrow(0, size / 2, 1)).solved(solver);
    if (median.size() == 0) {
        return present;
    }
    const auto single = median.as_references(solver);
    cases = cases.solved(using_it(single));
    const std::int64_t kept = affordable_references(solver, cases.size());
    if (kept == 0) {
        return present;
    }
    const auto [chosen, others] = cases.medoids(solver, *single, kept);
    const PreconditionerPtr references = chosen.as_references(solver);
    const int before = others.steps_needed(solver, second_trial_reach * tolerable);
    return references->solve_cost(others.steps_needed(using_it(references), before)) < before
               ? references
               : present;
}

/// Where the default preconditioner was too slow on the coarse mesh, each case is factored.
PreconditionerPtr select_preconditioner(const Solver& solver, const workload::Refinement& work) {
    return work.coarse->has_other_preconditioner() ? nullptr : solver.krylov().preconditioner;
}

/// What is best for solves need not be so here: cases may differ too much for a few references to
/// correct them quickly, or solves be quick and small errors slow to correct.
PreconditionerPtr select_preconditioner(const Solver& solver, const workload::Corrections& work) {
    const PreconditionerPtr& present = solver.krylov().preconditioner;
    PreconditionerPtr rival;
    if (solver.has_other_preconditioner()) {
        rival = work.steps > many_reference_steps ? solver.parts().base.preconditioner : nullptr;
    } else if (work.steps > ReferenceLU::solve_cost(*solver.parts().lu, few_reference_steps)) {
        rival = references_among(solver, work.batch, work.solutions);
    }
    if (!rival) {
        return present;
    }
    const int steps = work.steps_with(rival);
    return steps < work.max_steps && rival->solve_cost(steps) < present->solve_cost(work.steps)
               ? rival
               : present;
}

PreconditionerPtr select_preconditioner(const Solver& solver, const workload::Repetition& work) {
    if (work.preconditioner == solver.krylov().preconditioner->name()) {
        return solver.krylov().preconditioner;
    }
    const PreconditionerPtr found = work.preconditioner == ReferenceLU::type_name
                                        ? references_among(solver, work.batch, work.solutions)
                                        : nullptr;
    return found ? found : solver.parts().base.preconditioner;
}

} // namespace

Strategy select_strategy(const Solver& solver, const Workload& work) {
    return starting_with(
        std::visit([&](const auto& kind) { return select_preconditioner(solver, kind); }, work),
        solver.parts());
}

Solver make_solver(const SystemPtr& system, const CaseTable& typical, const Workload& work) {
    const InitialGuess guess = make_initial_guess(system, typical);
    const auto parts = std::make_shared<const SolverParts>(
        default_krylov_solver(system, typical, guess, Precision::float64), guess,
        std::make_shared<const BlockTridiagonalLU>(system));
    const Solver plain(parts, starting_with(parts->base.preconditioner, *parts));
    return plain.with(select_strategy(plain, work));
}

KrylovSolver make_krylov_solver(const SystemPtr& system, const CaseTable& typical,
                                Precision products) {
    return default_krylov_solver(system, typical, make_initial_guess(system, typical), products);
}

HarmonicLifting make_lifting(const SystemPtr& system, const CaseTable& typical) {
    const CaseTable fitted = to_table(fitted_cases(system->discretisation(), typical).parameters);
    return {system, [&](const SystemPtr& harmonic) { return make_solver(harmonic, fitted); }};
}

} // namespace iganet
