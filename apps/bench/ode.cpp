#include "iganet/physics/ode.h"
#include "bench/bench.h"
#include "iganet/config/config.h"
#include "iganet/ode/ensemble.h"
#include "iganet/operator/discretisation.h"

namespace iganet::bench {
namespace {

/// Short enough for single precision to follow, though the oscillator is chaotic.
constexpr const char* duffing = R"json({
    "parameters": {"x0": [-1, 1], "v0": [-1, 1]},
    "pde": {"fields": {"x": "scalar", "v": "scalar"}, "equations": ["dt(x) = v", "dt(v) = 10*sin(t) - 0.1*v - x^3"]},
    "time": {"end": 10},
    "initial": {"x": "x0", "v": "v0"}})json";

} // namespace

void ode(Bench& bench) {
    constexpr std::int64_t checked = 64;
    const std::int64_t cases =
        bench.options().samples.value_or(bench.on_cpu() ? 20'000 : 1'000'000);
    bench.require_memory(400.0 * static_cast<double>(cases));
    const Problem problem = read_config(parse_config(duffing)).problem;
    const std::vector<Expr> rates = explicit_rates(problem).value_or(std::vector<Expr>());
    const at::Tensor parameters =
        to_tensor(draw_cases(problem.parameters, Draws(0, Purpose::sample), 0, cases),
                  bench.backend()->device());
    const at::Tensor reference = Ensemble(problem, rates, *bench.backend(), {})
                                     .run(parameters.slice(0, 0, checked), {1}, 1, 1e-13)
                                     .states;
    for (const auto& [variant, method, steps] :
         {std::tuple("euler", Method::euler, 200'000), std::tuple("rk4", Method::rk4, 2'000),
          std::tuple("adaptive", Method::adaptive, 1)}) {
        for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
            const Ensemble ensemble(problem, rates, *bench.backend(),
                                    {.method = method, .type = type});
            Trajectories found;
            const Timing timing = bench.measure([&, fixed = steps] {
                found = ensemble.run(parameters, {1}, fixed, type == at::kFloat ? 1e-6 : 1e-10);
            });
            const auto taken = found.steps.sum().item<double>();
            bench.print({{"variant", variant},
                         {"dtype", name_of(full_precision(type))},
                         {"cases", cases},
                         {"steps", std::round(taken / static_cast<double>(cases))},
                         {"seconds", timing.seconds},
                         {"ns_per_step", 1e9 * timing.seconds / taken},
                         {"error", ((found.states.slice(0, 0, checked) - reference).norm() /
                                    reference.norm())
                                       .item<double>()}},
                        timing);
        }
    }
}

} // namespace iganet::bench
