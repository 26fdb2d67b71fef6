#include "iganet/solve/trials.h"

#include <ATen/ops/arange.h>

#include "iganet/linear/stopping.h"
#include "iganet/solve/linear_system.h"

namespace iganet {
namespace {

/// What is left of an error counts as at least this, below which float32 shows only rounding.
constexpr double trial_floor = 1e-6;
/// Of the solutions that become references or judge them.
constexpr double trial_tolerance = 1e-6;
/// The share of an error that is left when most of it is gone.
constexpr double trial_reduction = 0.02;
constexpr std::int64_t max_probed_cases = 32;

/// Stands for a distance between cases that is not finite.
constexpr double huge_distance = 1e30;

/// The rows in the order in which each brings all the others nearest to one that is chosen.
at::Tensor medoids_first(const at::Tensor& distances) {
    at::Tensor nearest = at::full({distances.size(0), 1}, HUGE_VAL, at::kDouble);
    const at::Tensor taken = at::zeros({distances.size(0)}, at::kBool);
    std::vector<std::int64_t> order;
    while (std::ssize(order) < distances.size(0)) {
        const at::Tensor sums = distances.minimum(nearest).sum(0).masked_fill(taken, HUGE_VAL);
        order.push_back(sums.argmin().item<std::int64_t>());
        taken[order.back()] = true;
        nearest = nearest.minimum(distances.narrow(1, order.back(), 1));
    }
    return to_indices(order, at::kCPU);
}

} // namespace

double digits_left(const KrylovSolver& solver, const Preconditioner& smoother,
                   const Linearisation& jacobian, int steps) {
    const at::Tensor& like = jacobian.residual;
    const at::Tensor noise =
        at::arange(like.size(1), at::kDouble).square().sin().to(like.options());
    at::Tensor error = smoother.set_up(jacobian)(noise.repeat({like.size(0), 1}));
    error = error / error.abs().amax(1, true);
    error = error / length(error);
    const LinearMap a = [&](const at::Tensor& x) { return solver.system->apply(jacobian, x); };
    const LinearMap inverse = solver.preconditioner->set_up(jacobian);
    const KrylovResult found = solver.method == KrylovMethod::cg
                                   ? conjugate_gradients(a, inverse, a(error), {steps})
                                   : gcr(a, inverse, a(error), {steps}, steps);
    return (length(error - found.x) + trial_floor).log10().mean().item<double>();
}

double error_of_quick_action(const KrylovSolver& solver, const Linearisation& jacobian) {
    const at::Tensor units = solver.units(jacobian.coefficients);
    const at::Tensor probe = make_probe(*solver.system) * units;
    const at::Tensor difference =
        jacobian.action(probe) - solver.system->op().apply(jacobian, probe);
    return (solver.preconditioner->set_up(jacobian)(difference) / units).abs().max().item<double>();
}

std::optional<KnownAmplification> probe_family(const Solver& solver, const Attempt& way,
                                               const CaseTable& cases) {
    const DiscreteSystem& system = solver.system();
    if (!system.is_spd() || !system.is_linear() || way.preconditioner->is_lagged() ||
        cases.cases == 0) {
        return std::nullopt;
    }
    KrylovSolver krylov = solver.krylov().with(way.preconditioner);
    krylov.action = way.action;
    std::vector<at::Tensor> signatures;
    std::vector<at::Tensor> found;
    for (const at::Tensor& parameters :
         to_tensor(cases, at::kCPU)
             .slice(0, 0, max_probed_cases)
             .split(std::min(way.cases_at_once, solver.discretisation().cases_at_once()))) {
        const Batch batch = solver.discretisation().batch(parameters);
        const LinearSystem linear(krylov, system.linearise(batch, system.lift()(batch)));
        signatures.push_back(KnownAmplification::signatures(linear.jacobian()));
        found.push_back(
            linear
                .solve_for(solver.parts().probe, way.max_krylov_steps / 2,
                           at::ones({batch.size()}, batch.parameters.options().dtype(at::kBool)))
                .amplification);
        if (!KnownAmplification::from(signatures.back(), found.back())) {
            return std::nullopt;
        }
    }
    return KnownAmplification::from(at::cat(signatures), at::cat(found));
}

TrialCases TrialCases::only(const Solver& solver, const at::Tensor& rows) const {
    return {solver.discretisation().batch(batch.parameters.index_select(0, rows)),
            starts.index_select(0, rows), solutions.index_select(0, rows)};
}

TrialCases TrialCases::solved(const Solver& solver) const {
    const SolveResult result =
        solver.logged_as("trial").solve(batch, solver.initial_guess(batch), trial_tolerance);
    return TrialCases{batch, starts, result.coefficients}.only(
        solver, (result.error_estimate <= trial_tolerance).nonzero().flatten());
}

at::Tensor TrialCases::first_steps(const Solver& solver, double max_steps) const {
    const at::Tensor all = at::ones({size()}, starts.options().dtype(at::kBool));
    const auto step_from = [&](const at::Tensor& start) {
        return LinearSystem(solver.krylov(), solver.system().linearise(batch, start))
            .solve(until_forcing_term(static_cast<int>(max_steps), all));
    };
    const KrylovResult first = step_from(starts);
    // A nonlinear problem may show its flow only after one Newton step, so the next counts too.
    return (solver.system().is_linear() ? first.steps
                                        : first.steps.maximum(step_from(starts - first.x).steps))
        .squeeze(1)
        .to(at::kDouble);
}

int TrialCases::steps_needed(const Solver& solver, double max_steps) const {
    const at::Tensor error = starts - solutions;
    Linearisation jacobian = solver.system().linearise(batch, solutions);
    jacobian.residual = solver.system().op().apply(jacobian, error);
    const LinearSystem system(solver.krylov(), jacobian);
    const at::Tensor before = solver.norm().ratio(batch, error, solutions);
    int steps = 1;
    for (; steps < max_steps; steps += (steps + 1) / 2) {
        const at::Tensor left =
            solver.norm().ratio(batch, error - system.solve({steps}).x, solutions);
        if (quotient(left, before).mean().item<double>() < trial_reduction) {
            break;
        }
    }
    return steps;
}

std::shared_ptr<const ReferenceLU> TrialCases::as_references(const Solver& solver) const {
    const SolverParts& parts = solver.parts();
    return std::make_shared<const ReferenceLU>(
        parts.base.system, parts.lu, solver.system().linearise(batch, solutions),
        solutions - starts, parts.base.units(solutions.slice(0, 0, 1)));
}

std::pair<TrialCases, TrialCases>
TrialCases::medoids(const Solver& solver, const ReferenceLU& single, std::int64_t kept) const {
    const at::Tensor marks = single.signatures(solver.system().linearise(batch, solutions));
    const at::Tensor distances = on_host(dissimilarity(marks, marks));
    const at::Tensor order =
        medoids_first(distances.nan_to_num(huge_distance, huge_distance)).to(marks.device());
    return {only(solver, order.slice(0, 0, kept)), only(solver, order.slice(0, kept))};
}

} // namespace iganet
