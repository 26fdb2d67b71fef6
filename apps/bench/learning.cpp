#include <spdlog/spdlog.h>

#include "bench/bench.h"
#include "bench/memory_meter.h"
#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include "iganet/train/fixed_steps.h"
#include "iganet/train/trainer.h"

namespace iganet::bench {
namespace {

Config with_batch(const Bench& bench, Config config) {
    if (const auto samples = bench.options().samples) {
        if (*samples > 100'000) {
            throw InputError("--samples: here it is the batch, and at most 100000");
        }
        config.training.batch = static_cast<int>(*samples);
    }
    return config;
}

/// For the time of a step, which on stored cases is of several kinds.
Config on_fresh_cases(const Bench& bench) {
    Config config = with_batch(bench, bench.config(Constants::folded));
    config.training.strategy = TrainingStrategy::fresh;
    return config;
}

std::unique_ptr<Trainer> untrained(const Bench& bench, Config config, std::int64_t steps,
                                   bool alone = false) {
    config.training.steps = steps;
    return at_place(bench.options().config.string(), [&] {
        return std::make_unique<Trainer>(Discretisation(config.problem, bench.backend()),
                                         config.model, config.training, nullptr,
                                         alone ? Ranks() : bench.options().ranks);
    });
}

void advance_to(Trainer& trainer, std::int64_t step) {
    while (trainer.step() < step) {
        trainer.advance(step);
    }
}

std::unique_ptr<Trainer> trained(const Bench& bench, const Config& config, std::int64_t steps) {
    auto trainer = untrained(bench, config, steps);
    advance_to(*trainer, steps);
    return trainer;
}

/// Ten steps at a time, since the optimiser has work of its own at every tenth.
/// It goes from one calibration, at step `first`, nearly to the next.
Timing time_of_step(Trainer& trainer, int first) {
    advance_to(trainer, first);
    trainer.prepare();
    std::vector<double> samples(first / 10 - 1);
    for (double& sample : samples) {
        const double before = trainer.seconds();
        advance_to(trainer, trainer.step() + 10);
        sample = (trainer.seconds() - before) / 10;
    }
    return Timing::of(samples);
}

/// What the ranks of a step send each other, with nothing computed in between.
Timing time_of_exchange(const Trainer& trainer) {
    const Exchange& exchange = trainer.exchange();
    const WeightShares shares(trainer.model().weights(), exchange);
    const at::Tensor last = trainer.model().weights().back().value;
    const at::Tensor covariance = last.new_zeros({last.size(1), last.size(1)});
    std::vector<double> samples(21);
    for (double& sample : samples) {
        const Stopwatch watch;
        shares.pack_gradients();
        shares.sum_gradients();
        shares.pack_values();
        shares.gather_values();
        shares.unpack_values();
        exchange.sum(covariance);
        static_cast<void>(covariance[0][0].item<double>()); // It waits for the device.
        sample = watch.seconds();
    }
    return Timing::of(samples);
}

void time_steps(Bench& bench, const std::string& variant, const Config& config) {
    double bytes = 0;
    {
        const MemoryMeter meter(bench.backend()->device());
        const auto trainer = untrained(bench, config, 1000);
        meter.forget_peak();
        advance_to(*trainer, 10);
        bytes = meter.peak();
    }
    const auto trainer = untrained(bench, config, 1000);
    const Timing timing = time_of_step(*trainer, 80);
    bench.print({{"variant", variant},
                 {"unknowns", trainer->solver().discretisation().space().unknowns()},
                 {"batch", trainer->status().batch},
                 {"ms_per_step", 1e3 * timing.seconds},
                 {"megabytes", bytes / 1e6}},
                timing);
}

/// The shortest of ever longer schedules that reaches the error. `seen` hears of each.
std::unique_ptr<Trainer> trained_to_error(const Bench& bench, const Config& config,
                                          const std::function<void(const Trainer&, double)>& seen) {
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

void step(Bench& bench) {
    // Whatever the run would choose from the size is held fixed.
    Config config = on_fresh_cases(bench);
    const auto first = untrained(bench, config, 1000);
    config.model = first->size().model;
    config.training.batch = first->status().batch;
    config.training.correction_steps = first->status().correction_steps;
    config.training.validation_cases = 1;
    time_steps(bench, "as given", config);

    Config finer = config;
    const TensorBasis& basis = first->solver().discretisation().space().basis(0, 0);
    for (int axis = 0; axis < count(basis); ++axis) {
        finer.problem.resolution.elements[axis] =
            static_cast<int>(std::pow(10.0, 1.0 / count(basis)) * (basis[axis].size() - 2) + 2 -
                             basis[axis].degree());
    }
    time_steps(bench, "10x unknowns", finer);
    config.training.batch = 10 * config.training.batch.value_or(1);
    time_steps(bench, "10x batch", config);
}

void scaling(Bench& bench) {
    const Config config = on_fresh_cases(bench);
    const int ranks = bench.options().ranks.size();
    const Stopwatch watch;
    const auto trainer = untrained(bench, config, 1000);
    const double set_up = watch.seconds();
    const Timing timing = time_of_step(*trainer, 40);
    const Timing exchange = ranks == 1 ? Timing() : time_of_exchange(*trainer);
    // All ranks do the whole work at once, since busy cores slow each other even without a message.
    const Timing apart =
        ranks == 1 ? timing : time_of_step(*untrained(bench, config, 1000, true), 40);
    const std::int64_t bytes =
        trainer->model().weight_count() * trainer->model().weights().front().value.element_size();
    bench.print({{"ranks", ranks},
                 {"through", trainer->exchange().name()},
                 {"unknowns", trainer->solver().discretisation().space().unknowns()},
                 {"batch", trainer->status().batch},
                 {"correction_steps", trainer->status().correction_steps},
                 {"gradient_megabytes", static_cast<double>(bytes) / 1e6},
                 {"set_up_seconds", set_up},
                 {"ms_per_step", 1e3 * timing.seconds},
                 {"ms_per_exchange", 1e3 * exchange.seconds},
                 {"ms_per_step_apart", 1e3 * apart.seconds},
                 {"efficiency", apart.seconds / ranks / timing.seconds}},
                timing);
}

void train(Bench& bench) {
    trained_to_error(
        bench, with_batch(bench, bench.config(Constants::folded)),
        [&](const Trainer& trainer, double error) {
            bench.print(
                {{"steps", trainer.step()},
                 {"batch", trainer.status().batch},
                 {"seconds", trainer.seconds()},
                 {"mean_error", error},
                 {"cases_per_second", static_cast<double>(trainer.step() * trainer.status().batch) /
                                          trainer.seconds()}},
                {});
        });
}

void infer(Bench& bench) {
    const auto trainer = trained_to_error(
        bench, bench.config(Constants::folded), [](const Trainer& one, double error) {
            spdlog::info("{} steps give the error {:.2e}", one.step(), error);
        });
    const Solver& solver = trainer->solver();
    const Discretisation& discretisation = solver.discretisation();
    const auto draw = [&](std::int64_t cases) {
        return draw_cases(discretisation.problem().parameters, Draws(0, Purpose::sample), 0, cases);
    };
    // Each variant takes as many cases at once as suit it; errors are of the first few.
    const std::int64_t most = bench.options().samples.value_or(std::clamp<std::int64_t>(
        (bench.on_cpu() ? 500'000 : 100'000'000) / discretisation.space().size(), 1, 65536));
    bench.require_memory(32.0 * static_cast<double>(most * discretisation.space().size()));
    const std::int64_t fewer = std::min(most, discretisation.cases_at_once());
    const std::int64_t checked = std::min<std::int64_t>(fewer, 256);
    const at::Tensor all = to_tensor(draw(most), discretisation.backend().device());
    const SolvedCases solved(solver, CaseChecker(discretisation), draw(checked));
    const auto error_of = [&](const at::Tensor& coefficients) {
        return solved.errors(coefficients.slice(0, 0, checked)).mean().item<double>();
    };
    const auto predict = [&](const Batch& batch) {
        return trainer->model().predict(batch.parameters, solver.lift()(batch));
    };
    const std::optional<int> steps = steps_to_match(solver, solved, trainer->model());
    const double error = error_of(predict(solved.batch()));
    const auto iterate = [&](const Batch& batch) {
        return steps ? iterate_fixed_steps(solver, batch, *steps)
                     : solver.solve(batch, solver.initial_guess(batch), error).coefficients;
    };
    const auto report = [&](const std::string& variant, std::int64_t cases,
                            const std::function<at::Tensor(const Batch&)>& answer) {
        const auto work = [&] { return answer(discretisation.batch(all.slice(0, 0, cases))); };
        const Timing timing = bench.measure(work);
        const double seconds = timing.seconds / static_cast<double>(cases);
        bench.print({{"variant", variant},
                     {"cases", cases},
                     {"us_per_case", 1e6 * seconds},
                     {"cases_per_second", 1 / seconds},
                     {"mean_error", error_of(work())}},
                    timing);
    };
    report("network", most, predict);
    report("network+estimate", fewer, [&](const Batch& batch) {
        return solver.solve(batch, predict(batch), HUGE_VAL).coefficients;
    });
    report("solver", fewer, iterate);
}

} // namespace iganet::bench
