#include "iganet/train/learner.h"

#include "iganet/base/error.h"
#include "iganet/linear/costs.h"
#include "iganet/train/case_design.h"
#include <fmt/format.h>

namespace iganet {
namespace {

/// This costs a tenth in the mean error, and cuts that at the corners of the ranges to a quarter.
constexpr int outer_every = 4;
/// A solve counts as so many Krylov steps, and a nonlinear one as so many times that.
constexpr double krylov_steps_per_solve = 60;
constexpr double nonlinear_solve_factor = 4;
/// A GPU is mostly idle in the small batch of a pilot. Large ones take at most so many times the
/// guess.
constexpr double max_gpu_guess_factor = 2;
/// One in so many pilot cases is probed.
constexpr int pilot_cases_per_probe = 16;

} // namespace

double guess_seconds_per_solve(const DiscreteSystem& system) {
    return krylov_steps_per_solve * (system.is_linear() ? 1 : nonlinear_solve_factor) *
           CostModel(system).step_seconds();
}

double guess_warm_seconds(const WarmSolver& solver, const SolvedCases& pilot, const Ranks& ranks) {
    const DiscreteSystem& system = solver.solver().system();
    const bool fills_batches =
        system.discretisation().backend().device().is_cpu() || solver.preconditioner().is_lagged();
    return ranks.of_first(std::min(
        warm_share * pilot.seconds_per_case(),
        fills_batches ? HUGE_VAL : max_gpu_guess_factor * guess_seconds_per_solve(system)));
}

void fail_at(std::int64_t step, std::string_view cause) {
    throw RunError(fmt::format("the loss is not finite at step {}: {}", step + 1, cause));
}

void diverge_at(std::int64_t step) {
    fail_at(
        step,
        "training diverged; try a lower training.learning_rate, or training.precision \"float64\"");
}

WarmSolver make_warm_solver(const Solver& solver, const SolvedCases& pilot) {
    return {solver, pilot.batch().slice(0, 1 + pilot.table().cases / pilot_cases_per_probe),
            pilot.solutions()};
}

CaseTable training_cases(const Parameters& parameters, std::uint64_t seed, std::int64_t first,
                         std::int64_t cases) {
    return draw_on_threads(parameters, Draws(seed, Purpose::training), first, cases, outer_every);
}

} // namespace iganet
