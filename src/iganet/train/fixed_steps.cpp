#include "iganet/train/fixed_steps.h"

#include "iganet/base/stopwatch.h"

namespace iganet {
namespace {

/// A nonlinear problem is linearised again after so many Krylov steps.
constexpr int steps_per_linearisation = 8;
/// The solver's steps are counted on so many cases, up to so many steps.
constexpr std::int64_t matched_cases = 16;
constexpr int max_matching_steps = 512;
/// The bisection for their number ends at one part in so many.
constexpr int matching_resolution = 16;
} // namespace

at::Tensor iterate_fixed_steps(const Solver& solver, const Batch& batch, int steps) {
    at::Tensor start = solver.initial_guess(batch);
    const int round = solver.system().is_linear() ? steps : steps_per_linearisation;
    for (int done = 0; done < steps; done += round) {
        start = start + solver.krylov().correction(batch, start, std::min(round, steps - done));
    }
    return start;
}

std::optional<int> steps_to_match(const Solver& solver, const SolvedCases& cases,
                                  const Model& model, std::int64_t most_cases, double seconds) {
    const Stopwatch watch;
    const Batch few = cases.batch().slice(
        0, std::min({matched_cases, most_cases, solver.discretisation().cases_at_once()}));
    const auto error = cases.errors(cases.predictions(model, few.size())).mean().item<double>();
    const auto reaches = [&](int steps) {
        return cases.errors(iterate_fixed_steps(solver, few, steps)).mean().item<double>() <= error;
    };
    int enough = 1;
    for (; !reaches(enough); enough *= 2) {
        if (enough == max_matching_steps || 2 * watch.seconds() > seconds) {
            return std::nullopt;
        }
    }
    for (int step = enough / 4;
         step >= std::max(1, enough / matching_resolution) && watch.seconds() < seconds;
         step /= 2) {
        enough -= reaches(enough - step) ? step : 0;
    }
    return enough;
}

} // namespace iganet
