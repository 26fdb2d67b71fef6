#include "bench/bench.h"
#include "iganet/base/stopwatch.h"
#include "iganet/check/case_checker.h"
#include "iganet/solve/strategy.h"

namespace iganet::bench {

void solve(Bench& bench) {
    const Stopwatch watch;
    const Problem problem = bench.config(Constants::adjustable).problem;
    const CaseTable cases =
        bench.options().samples
            ? draw_cases(problem.parameters, Draws(0, Purpose::sample), 0, *bench.options().samples)
            : screening_cases(problem.parameters, 1);
    const Discretisation discretisation(problem, bench.backend());
    bench.require_memory(discretisation.bytes_per_case() * static_cast<double>(cases.cases));
    const Solver solver = make_solver(
        make_system(discretisation, CaseChecker(discretisation).check(cases).may_be_indefinite),
        cases);
    const Batch batch = discretisation.batch(cases);
    const auto work = [&] { return solver.solve(batch, solver.initial_guess(batch), 1e-8); };
    const SolveResult answers = work();
    const auto estimate = answers.error_estimate.max().item<double>();
    const double first_seconds = watch.seconds();
    const Timing timing = bench.measure(work);
    bench.print({{"unknowns", discretisation.space().unknowns()},
                 {"cases", cases.cases},
                 {"iterations", answers.iterations.max().item<std::int64_t>()},
                 {"error_estimate", estimate},
                 {"seconds", timing.seconds},
                 {"seconds_with_set_up", first_seconds}},
                timing);
}

} // namespace iganet::bench
