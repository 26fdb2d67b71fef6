#include "bench/bench.h"
#include "iganet/base/error.h"
#include "iganet/io/config.h"
#include "iganet/train/trainer.h"

namespace iganet::bench {
namespace {

Config config_of(const Bench& bench) {
    if (bench.options().config.empty()) {
        throw InputError("this benchmark needs a --config");
    }
    return load_config(bench.options().config, {"training.max_time=null"}, Constants::folded);
}

std::unique_ptr<Trainer> trained(const Bench& bench, Config config, std::int64_t steps) {
    config.training.steps = steps;
    auto trainer = at_place(bench.options().config.string(), [&] {
        return std::make_unique<Trainer>(Discretisation(config.problem, bench.backend()),
                                         config.model, config.training);
    });
    while (!trainer->finished(false)) {
        trainer->advance(steps);
    }
    return trainer;
}

/// The shortest of ever longer schedules that reaches the error. `seen` hears of each.
std::unique_ptr<Trainer> trained_to_error(const Bench& bench,
                                          const std::function<void(const Trainer&, double)>& seen) {
    const Config config = config_of(bench);
    trained(bench, config, 10); // The libraries set themselves up in the first steps.
    for (std::int64_t steps = 100; steps < 300'000; steps = steps * 14 / 100 * 10) {
        auto trainer = trained(bench, config, steps);
        const double error = trainer->validate().mean;
        seen(*trainer, error);
        if (error <= bench.options().error) {
            return trainer;
        }
    }
    throw RunError("no schedule reached the --error");
}

} // namespace

void train(Bench& bench) {
    trained_to_error(bench, [&](const Trainer& trainer, double error) {
        bench.print({{"steps", trainer.step()},
                     {"batch", trainer.batch()},
                     {"seconds", trainer.seconds()},
                     {"mean_error", error},
                     {"cases_per_second",
                      static_cast<double>(trainer.step() * trainer.batch()) / trainer.seconds()}},
                    {});
    });
}

void infer(Bench& bench) {
    const auto trainer = trained_to_error(bench, [](const Trainer&, double) {});
    const Solver& solver = trainer->solver();
    const Discretisation& discretisation = solver.discretisation();
    const std::int64_t cases =
        std::min(bench.options().samples.value_or(4096), discretisation.cases_at_once());
    const SolvedCases solved(
        solver, Inspector(discretisation),
        draw_cases(discretisation.problem().parameters, Draws(0, Purpose::sample), 0, cases));
    const Batch& batch = solved.batch();
    const auto error_of = [&](const at::Tensor& coefficients) {
        return relative(solver.norm()(batch, coefficients - solved.solutions()),
                        solver.norm()(batch, solved.solutions()))
            .mean()
            .item<double>();
    };
    const auto predict = [&] {
        return trainer->model().predict(batch.parameters,
                                        solver.lift()(discretisation.batch(batch.parameters)));
    };
    // The solver at its best: told the fewest steps that match the network, and checking nothing.
    const auto iterate = [&](int steps) {
        const Batch fresh = discretisation.batch(batch.parameters);
        const at::Tensor start = solver.lift()(fresh);
        return start + solver.correction(fresh, start, steps);
    };
    int steps = 1;
    while (steps < 1000 && error_of(iterate(steps)) > error_of(predict())) {
        ++steps;
    }
    const std::vector<std::pair<std::string, std::function<at::Tensor()>>> variants = {
        {"network", predict},
        {"network+estimate", [&] { return solver.solve(batch, predict(), HUGE_VAL).coefficients; }},
        {"solver", [&] { return iterate(steps); }}};
    for (const auto& [variant, work] : variants) {
        const Timing timing = bench.measure(work);
        const double seconds = timing.seconds / static_cast<double>(cases);
        bench.print({{"variant", variant},
                     {"cases", cases},
                     {"us_per_case", 1e6 * seconds},
                     {"cases_per_second", 1 / seconds},
                     {"mean_error", error_of(work())}},
                    timing);
    }
}

} // namespace iganet::bench
