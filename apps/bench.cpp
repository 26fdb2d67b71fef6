#include "bench/bench.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "program.h"

namespace iganet {
namespace {

struct Benchmark {
    void (*run)(bench::Bench&);
    std::string options; ///< those that it reads, besides --samples
};

const std::map<std::string, Benchmark>& benchmarks() {
    static const std::map<std::string, Benchmark> all = {
        {"spline", {bench::spline, "--degree --dimensions --size"}},
        {"operator", {bench::laplace, "--degree --dimensions"}},
        {"formula", {bench::formula, ""}},
        {"contraction", {bench::contraction, "--degree --dimensions --size"}},
        {"ode", {bench::ode, ""}},
        {"solve", {bench::solve, "--config --set"}},
        {"step", {bench::step, "--config --set"}},
        {"scaling", {bench::scaling, "--config --set"}},
        {"train", {bench::train, "--config --set --error"}},
        {"infer", {bench::infer, "--config --set --error"}}};
    return all;
}

/// The value of an option, if it was given. It may be written as 1e6.
template <class Whole>
std::optional<Whole> whole_number(const CLI::App& app, const std::string& option, Whole low,
                                  Whole high) {
    if (app.count(option) == 0) {
        return std::nullopt;
    }
    const auto text = app.get_option(option)->as<std::string>();
    const double value = parse_number(text).value_or(NAN);
    if (!(value >= static_cast<double>(low) && value <= static_cast<double>(high)) ||
        value != std::floor(value)) {
        throw InputError(fmt::format("{} {}: this must be a whole number from {} to {}", option,
                                     text, low, high));
    }
    return static_cast<Whole>(value);
}

int benchmark(int argc, char** argv) {
    CommandLine command(
        "iganet-bench",
        "Measures iganet's kernels on this machine, beside other ways to do the same.");
    std::string name;
    std::string error = "1e-3";
    bench::Options options;
    CLI::App& app = command.options();
    app.add_option("name", name, join(keys_of(benchmarks())));
    for (const auto& [option, meaning] :
         {std::pair("--samples", "Points, unknowns or cases, such as 1e6"),
          std::pair("--degree", "spline, operator, contraction: the degree"),
          std::pair("--dimensions", "spline, operator, contraction: the directions"),
          std::pair("--size", "spline, contraction: coefficients a direction")}) {
        app.add_option(option)->description(meaning)->type_name("N");
    }
    app.add_option("--config", options.config, "solve, step, scaling, train, infer: the problem")
        ->type_name("FILE");
    command.add_overrides(options.overrides);
    app.add_option("--error", error, "train, infer: the mean error to reach; by default 1e-3")
        ->type_name("NUMBER");
    app.add_flag("--json", options.json, "Print one JSON object a line");
    return command.run(argc, argv, [&] {
        if (name.empty()) {
            throw InputError("name a benchmark: " + join(keys_of(benchmarks())));
        }
        if (!benchmarks().contains(name)) {
            throw InputError(fmt::format("unknown benchmark \"{}\"{}", name,
                                         suggestion(name, keys_of(benchmarks()))));
        }
        for (const char* option :
             {"--degree", "--dimensions", "--size", "--config", "--set", "--error"}) {
            if (app.count(option) > 0 &&
                benchmarks().at(name).options.find(option) == std::string::npos) {
                spdlog::warn("{} has no effect on the benchmark {}", option, name);
            }
        }
        options.ranks = command.ranks();
        if (options.ranks.size() > 1 && name != "scaling" && name != "train") {
            throw InputError("only the benchmarks scaling and train run on several ranks");
        }
        options.samples = whole_number<std::int64_t>(app, "--samples", 1, 10'000'000'000);
        options.degree = whole_number(app, "--degree", 1, limits::degree);
        options.dimensions = whole_number(app, "--dimensions", 1, max_axes);
        options.size = whole_number(app, "--size", 3, limits::functions_per_axis);
        options.error = parse_number(error).value_or(NAN);
        if (!(options.error > 0)) {
            throw InputError(fmt::format("--error {}: this must be a positive number", error));
        }
        bench::Bench bench(command.backend(), options);
        benchmarks().at(name).run(bench);
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::benchmark, argc, argv); }
