#include "iganet/solve/strategy.h"

#include <ATen/ops/arange.h>

#include "iganet/solve/linear_system.h"

namespace iganet {
namespace {

constexpr std::int64_t max_references = 8;

/// Some cases, and where their solves start and end.
struct Scouts {
    Batch batch;
    at::Tensor starts;
    at::Tensor solutions;

    [[nodiscard]] Scouts only(const Solver& solver, const at::Tensor& rows) const {
        return {solver.discretisation().batch(batch.parameters.index_select(0, rows)),
                starts.index_select(0, rows), solutions.index_select(0, rows)};
    }

    /// Keeps those that converge.
    [[nodiscard]] Scouts solved(const Solver& solver) const {
        const SolveResult answers = solver.solve(batch, solver.initial_guess(batch), 1e-6);
        return Scouts{batch, starts, answers.coefficients}.only(
            solver, (answers.error_estimate <= 1e-6).nonzero().flatten());
    }

    /// The Krylov steps that take away most of an error, with the Jacobian at the solution.
    [[nodiscard]] int steps_needed(const Solver& solver, double most) const {
        const at::Tensor error = starts - solutions;
        Linearisation jacobian = solver.linearise(batch, solutions);
        jacobian.residual = solver.op().apply(jacobian, error);
        const LinearSystem system(solver, jacobian, solutions);
        const at::Tensor before = solver.norm().ratio(batch, error, solutions);
        int steps = 1;
        for (; steps < most; steps += (steps + 1) / 2) {
            const at::Tensor left =
                solver.norm().ratio(batch, error - system.solve({steps}).x, solutions);
            if (quotient(left, before).mean().item<double>() < 0.02) {
                break;
            }
        }
        return steps;
    }

    [[nodiscard]] References as_references(const Solver& solver) const {
        const Linearisation jacobian = solver.linearise(batch, solutions);
        return {solver.slabs(), jacobian, solver.diagonalisation_at(jacobian), solutions - starts,
                solver.units(solutions.slice(0, 0, 1))};
    }
};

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

/// Of so many cases; the others are left to try them on.
std::int64_t references_for(const Solver& solver, std::int64_t cases) {
    return std::min({max_references, solver.slabs().cases_that_fit() / 4, cases / 2});
}

/// The references, and the other cases. `single` gives the fingerprints.
std::pair<References, Scouts> choose_among(const Solver& solver, const Scouts& scouts,
                                           const References& single) {
    const at::Tensor marks =
        single.fingerprints(solver.slabs(), solver.linearise(scouts.batch, scouts.solutions));
    const at::Tensor order =
        medoids_first(on_host(dissimilarity(marks, marks)).nan_to_num(1e30, 1e30))
            .to(marks.device());
    const std::int64_t kept = references_for(solver, scouts.batch.size());
    return {scouts.only(solver, order.slice(0, 0, kept)).as_references(solver),
            scouts.only(solver, order.slice(0, kept))};
}

/// [case]: the Krylov steps to two digits. A nonlinear problem may show its flow only after one
/// Newton step, so the next one counts too.
at::Tensor first_steps(const Solver& solver, const Scouts& scouts, double most) {
    const at::Tensor all =
        at::ones({scouts.batch.size()}, scouts.starts.options().dtype(at::kBool));
    const auto step_from = [&](const at::Tensor& start) {
        return LinearSystem(solver, solver.linearise(scouts.batch, start), start)
            .solve(until_rough(static_cast<int>(most), all));
    };
    const KrylovResult first = step_from(scouts.starts);
    return (solver.is_linear() ? first.steps
                               : first.steps.maximum(step_from(scouts.starts - first.x).steps))
        .squeeze(1)
        .to(at::kDouble);
}

} // namespace

std::optional<References> references_among(const Solver& solver, const Batch& batch,
                                           const at::Tensor& solutions) {
    const Batch few = batch.slice(0, std::min(max_scouts, solver.discretisation().cases_at_once()));
    if (references_for(solver, few.size()) == 0) {
        return std::nullopt;
    }
    const Scouts scouts{few, solver.initial_guess(few), solutions.slice(0, 0, few.size())};
    return choose_among(
               solver, scouts,
               scouts.only(solver, to_indices({0}, solutions.device())).as_references(solver))
        .first;
}

void scout_for_references(Solver& solver, const CaseTable& cases, double solves) {
    const Discretisation& discretisation = solver.discretisation();
    const std::int64_t size = std::min({max_scouts, cases.cases, discretisation.cases_at_once()});
    if (solves < 2 * max_scouts || size < 8 || references_for(solver, size) == 0) {
        return;
    }
    const Batch batch = discretisation.batch(
        to_tensor(cases, at::kCPU)
            .index_select(0, at::arange(size, at::kLong) * (cases.cases / size)));
    const at::Tensor starts = solver.initial_guess(batch);
    Scouts scouts{batch, starts, starts};
    // References take a few steps too. A solve is some five times two digits, and all this costs
    // some 16 factorisations.
    const BlockTridiagonalLU& slabs = solver.slabs();
    const double tolerable = 8 * slabs.solve_cost() + 3 * slabs.factor_cost() / solves;
    const at::Tensor steps = first_steps(solver, scouts, 3 * tolerable);
    if (steps.mean().item<double>() <= tolerable) {
        return;
    }

    const Scouts first = scouts.only(solver, steps.argsort().narrow(0, size / 2, 1)).solved(solver);
    if (first.batch.size() == 0) {
        return;
    }
    const References single = first.as_references(solver);
    solver.use(single);
    scouts = scouts.solved(solver);
    solver.use(std::nullopt);
    if (references_for(solver, scouts.batch.size()) == 0) {
        return;
    }
    const auto [references, others] = choose_among(solver, scouts, single);
    const int before = others.steps_needed(solver, 4 * tolerable);
    solver.use(references);
    if (slabs.cost_of_steps(others.steps_needed(solver, before)) >= before) {
        solver.use(std::nullopt);
    }
}

} // namespace iganet
