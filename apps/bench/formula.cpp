#include <fmt/format.h>

#include "bench/bench.h"
#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/formula/scope.h"

namespace iganet::bench {

void formula(Bench& bench) {
    constexpr int inputs = 4;
    constexpr int line = 4096;
    const std::int64_t lines = std::max<std::int64_t>(
        1, bench.options().samples.value_or(bench.on_cpu() ? 1 << 23 : 1 << 26) / line);
    const std::int64_t samples = lines * line;
    bench.require_memory(160.0 * static_cast<double>(samples));
    if (samples > limits::points_per_case) {
        throw InputError(
            fmt::format("--samples: this benchmark takes at most {}", limits::points_per_case));
    }
    Scope scope;
    for (int i = 0; i < inputs; ++i) {
        scope.bind({"abcd"[i]}, Value::of(Expr(Symbol{Symbol::Kind::stored, i})));
    }
    const GridSpec spec{
        .grid = {Rule::at(std::vector<double>(line)), Rule::at(std::vector<double>(lines))},
        .stored = {
            scope.read("1.5*a^2 + 0.25*b^3*c - exp(-d^2/0.1) + sqrt(a^2 + c^2)/(1 + b)").scalar()}};
    const auto chain = make_aten_backend(bench.backend()->device());
    for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
        const GridArguments arguments{.parameters = bench.random({1, 0}, type),
                                      .stored = bench.random({1, inputs, samples}, type)};
        const at::Tensor reference =
            chain
                ->compile(spec, at::kDouble)({.parameters = arguments.parameters,
                                              .stored = arguments.stored.to(at::kDouble)})
                .stored;
        const double roof =
            bench.stream((inputs + 1) * samples * arguments.stored.element_size()).seconds;
        for (const auto& [variant, kernel] :
             {std::pair("fused", bench.backend()->compile(spec, type)),
              std::pair("chain", chain->compile(spec, type))}) {
            const double error = check(variant, kernel(arguments).stored, reference);
            const Timing timing = bench.measure([&, run = kernel] { run(arguments); });
            bench.print({{"variant", variant},
                         {"dtype", name_of(full_precision(type))},
                         {"samples", samples},
                         {"ns_per_sample", 1e9 * timing.seconds / static_cast<double>(samples)},
                         {"share_of_roof", roof / timing.seconds},
                         {"error", error}},
                        timing);
        }
    }
}

} // namespace iganet::bench
