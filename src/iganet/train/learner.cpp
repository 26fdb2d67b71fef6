#include "iganet/train/learner.h"

#include "iganet/base/error.h"
#include <ATen/Parallel.h>
#include <fmt/format.h>

namespace iganet {
namespace {

/// This costs a tenth in the mean error, and cuts that at the corners of the ranges to a quarter.
constexpr int outer_every = 4;
/// The grain size of the threads that draw cases, in numbers drawn.
constexpr int draw_grain_size = 8192;
/// One in so many pilot cases is probed.
constexpr int pilot_cases_per_probe = 16;

} // namespace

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
    const int columns = coefficient_column(parameters, count(parameters));
    CaseTable table{cases, columns, std::vector<double>(cases * columns)};
    at::parallel_for(0, cases, 1 + draw_grain_size / (columns + 1),
                     [&](std::int64_t begin, std::int64_t end) {
                         std::ranges::copy(draw_cases(parameters, Draws(seed, Purpose::training),
                                                      first + begin, end - begin, outer_every)
                                               .values,
                                           table.values.begin() + begin * columns);
                     });
    return table;
}

} // namespace iganet
