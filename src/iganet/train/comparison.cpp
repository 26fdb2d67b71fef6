#include "iganet/train/comparison.h"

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
/// A timing is the least of at most so many runs.
constexpr int max_timing_runs = 4;
/// A second run starts only within the first of these times, and any later one within the second.
constexpr double max_seconds_to_repeat = 0.5;
constexpr double max_seconds_to_refine = 0.05;
/// The coefficients of the cases that are timed at once, on a processor and on a GPU: what a
/// U-Net's memory allows.
constexpr int timed_coefficients_cpu = 100'000;
constexpr int timed_coefficients_gpu = 4'000'000;
/// The solver is timed to the network's error, but to no less than this.
constexpr double min_timed_tolerance = 1e-10;

/// Counting the steps takes the time of so many solves for each case. That and each of the four
/// timings get an equal share of a time limit.
constexpr double solves_per_match = 4;
constexpr double shares_of_limit = 5;

/// The least of a few runs, the first of which warms up; a slow one is run only once. With a limit
/// on the `seconds`, the first has only so many `cases`, and the next as many as fit.
double seconds_per_case(const Discretisation& discretisation, const at::Tensor& parameters,
                        double seconds, double cases,
                        const std::function<at::Tensor(const Batch&)>& answer) {
    double least = HUGE_VAL;
    const Stopwatch all;
    for (int run = 0; run < max_timing_runs &&
                      all.seconds() < (run < 2 ? max_seconds_to_repeat : max_seconds_to_refine);
         ++run) {
        const at::Tensor timed =
            parameters.slice(0, 0, std::llround(std::clamp<double>(cases, 1, parameters.size(0))));
        const Stopwatch watch;
        // Reading a number waits for the device.
        static_cast<void>(answer(discretisation.batch(timed))[-1][-1].item<double>());
        least = std::min(least, watch.seconds() / static_cast<double>(timed.size(0)));
        cases = (seconds - all.seconds()) / least;
        if (cases < static_cast<double>(timed.size(0))) {
            break;
        }
    }
    return least;
}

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

std::optional<double> Comparison::Costs::break_even(double training_seconds) const {
    return solver > network ? std::optional(std::ceil(training_seconds / (solver - network)))
                            : std::nullopt;
}

Comparison compare(const Solver& solver, const Model& model, const SolvedCases& cases, double error,
                   double seconds, double seconds_per_solve) {
    const Discretisation& discretisation = solver.discretisation();
    const at::Tensor& known = cases.batch().parameters;
    // As many at once as the programs take, up to what a U-Net's memory allows.
    const std::int64_t size = std::clamp<std::int64_t>(
        (known.is_cpu() ? timed_coefficients_cpu : timed_coefficients_gpu) /
            discretisation.space().size(),
        1, discretisation.cases_at_once());
    const at::Tensor parameters =
        known.repeat({parts_of(size, known.size(0)), 1}).slice(0, 0, size);
    const double solves = seconds / shares_of_limit / seconds_per_solve;
    const auto timed = std::bind_front(seconds_per_case, discretisation, parameters,
                                       seconds / shares_of_limit, solves / 4);
    const auto predict = [&](const Batch& batch) {
        return model.predict(batch.parameters, solver.lift()(batch));
    };
    const auto matched =
        static_cast<std::int64_t>(std::min<double>(matched_cases, solves / solves_per_match));
    const std::optional<int> steps =
        matched > 0 ? steps_to_match(solver, cases, model, matched, 2 * seconds / shares_of_limit)
                    : std::nullopt;
    Comparison result{steps, {timed(predict)}};
    const Solver timed_solver = solver.logged_as("timing");
    result.checked = {timed([&](const Batch& batch) {
                          return timed_solver.solve(batch, predict(batch), HUGE_VAL).coefficients;
                      }),
                      timed([&](const Batch& batch) {
                          return timed_solver
                              .solve(batch, solver.initial_guess(batch),
                                     std::max(error, min_timed_tolerance))
                              .coefficients;
                      })};
    result.bare.solver = steps ? timed([&, fixed = *steps](const Batch& batch) {
        return iterate_fixed_steps(solver, batch, fixed);
    })
                               : result.checked.solver;
    // The one is part of the other, whatever a busy machine makes of the timings.
    result.bare.network = std::min(result.bare.network, result.checked.network);
    return result;
}

} // namespace iganet
