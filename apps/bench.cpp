#include "bench/bench.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "program.h"

namespace iganet {
namespace {

int benchmark(int argc, char** argv) {
    const std::map<std::string, void (*)(bench::Bench&)> benchmarks = {
        {"spline", bench::spline},   {"operator", bench::laplace},
        {"formula", bench::formula}, {"contraction", bench::contraction},
        {"step", bench::step},       {"train", bench::train},
        {"infer", bench::infer}};
    CommandLine command(
        "iganet-bench",
        "Measures iganet's kernels on this machine, beside other ways to do the same.");
    std::string name;
    bench::Options options;
    std::optional<double> samples;
    CLI::App& app = command.options();
    app.add_option("name", name, join(keys_of(benchmarks)))->required();
    app.add_option("--samples", samples, "Points, unknowns or cases, such as 1e6")
        ->check(CLI::Range(1.0, 1e10));
    app.add_option("--degree", options.degree, "spline, operator, contraction: the degree")
        ->check(CLI::Range(1, limits::degree));
    app.add_option("--dimensions", options.dimensions,
                   "spline, operator, contraction: the directions")
        ->check(CLI::Range(1, max_axes));
    app.add_option("--size", options.size, "spline, contraction: coefficients a direction")
        ->check(CLI::Range(2, limits::functions_per_axis));
    app.add_option("--config", options.config, "step, train, infer: the problem")
        ->type_name("FILE");
    command.add_overrides(options.overrides);
    app.add_option("--error", options.error,
                   "train, infer: the mean error to reach; by default 1e-3")
        ->check(CLI::PositiveNumber);
    app.add_flag("--json", options.json, "Print one JSON object a line");
    return command.run(argc, argv, [&] {
        if (!benchmarks.contains(name)) {
            throw InputError(fmt::format("unknown benchmark \"{}\"{}", name,
                                         suggestion(name, keys_of(benchmarks))));
        }
        if (samples) {
            options.samples = static_cast<std::int64_t>(*samples);
        }
        bench::Bench bench(command.backend(), options);
        benchmarks.at(name)(bench);
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::benchmark, argc, argv); }
