#include "bench/bench.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/rand.h>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/resources.h"
#include "iganet/base/stopwatch.h"
#include "iganet/config/shape_files.h"

namespace iganet::bench {

Timing Timing::of(std::vector<double> samples) {
    std::ranges::sort(samples);
    const std::size_t quarter = samples.size() / 4;
    const double median = samples[samples.size() / 2];
    return {median, (samples[samples.size() - 1 - quarter] - samples[quarter]) / median};
}

Bench::Bench(std::shared_ptr<const Backend> backend, Options options)
    : backend_(std::move(backend)), options_(std::move(options)) {
    at::manual_seed(1);
}

Config Bench::config(Constants constants) const {
    if (options_.config.empty()) {
        throw InputError("this benchmark needs a --config");
    }
    std::vector<std::string> overrides = options_.overrides;
    overrides.emplace_back("training.max_time=null");
    Config loaded = load_config(options_.config, overrides, constants);
    at_place(options_.config.string(), [&] { skip_folded_shapes(loaded, backend_); });
    return loaded;
}

void Bench::require_memory(double bytes) const {
    if (bytes > backend_->memory()) {
        throw InputError(
            fmt::format("this needs about {} of memory, but there are {}; lower --samples{}",
                        format_bytes(bytes), format_bytes(backend_->memory()),
                        options_.size || options_.degree ? ", --size or --degree" : ""));
    }
}

at::Tensor Bench::random(at::IntArrayRef shape, at::ScalarType type) const {
    return at::rand(shape, at::device(backend_->device()).dtype(type));
}

Timing Bench::measure(const std::function<void()>& work) const {
    const at::Tensor flag = at::zeros({1}, backend_->device());
    const auto time = [&](int repeats) {
        const Stopwatch watch;
        for (int i = 0; i < repeats; ++i) {
            work();
        }
        static_cast<void>(flag.item<float>()); // It comes after all the work in its stream.
        return watch.seconds() / repeats;
    };
    time(1);
    const double rough = time(1);
    const auto repeats = static_cast<int>(std::clamp(5e-3 / rough, 1.0, 1000.0));
    std::vector<double> samples(rough < 0.02 ? 9 : 5);
    std::ranges::generate(samples, [&] { return time(repeats); });
    return Timing::of(std::move(samples));
}

Timing Bench::stream(std::int64_t bytes) const {
    const at::Tensor source = random({bytes / 8}, at::kFloat);
    const at::Tensor target = at::empty_like(source);
    return measure([&] { target.copy_(source); });
}

void Bench::print(Json row, const Timing& timing) {
    row["threads"] = at::get_num_threads();
    row["spread"] = timing.seconds > 0 ? Json(timing.spread) : Json();
    if (options_.json) {
        row["device"] = backend_->device().str();
        row["hardware"] = backend_->hardware();
        fmt::print("{}\n", row.dump());
    } else {
        std::string header;
        std::string line;
        for (const auto& [key, value] : row.items()) {
            const std::string cell = value.is_string() ? value.get<std::string>()
                                     : value.is_number_float()
                                         ? fmt::format("{:.3g}", value.get<double>())
                                         : (value.is_null() ? "-" : value.dump());
            const std::size_t width =
                std::max<std::size_t>(key.size(), key == "variant" ? 26 : 10) + 1;
            header += fmt::format("{:<{}}", key, width);
            line += fmt::format("{:<{}}", cell, width);
        }
        if (!std::exchange(started_, true)) {
            fmt::print("{}\n{}\n", backend_->hardware(), header);
        }
        fmt::print("{}\n", line);
    }
    std::fflush(stdout);
}

double check(const std::string& variant, const at::Tensor& result, const at::Tensor& reference,
             std::optional<Precision> precision) {
    constexpr std::array allowed = {1e-10, 1e-3, 1e-2, 1e-1}; // by Precision
    const double error =
        ((result.detach() - reference).abs().max() / reference.abs().max()).item<double>();
    if (!(error < allowed.at(static_cast<std::size_t>(
                      precision.value_or(full_precision(result.scalar_type())))))) {
        throw RunError(
            fmt::format("the variant {} differs from the reference by {:.2e}", variant, error));
    }
    return error;
}

} // namespace iganet::bench
