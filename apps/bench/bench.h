#pragma once

#include <filesystem>

#include "iganet/backend/backend.h"
#include "iganet/base/ranks.h"
#include "iganet/config/config.h"
#include "iganet/config/json_text.h"

namespace iganet::bench {

/// What is not given, a benchmark sweeps over or chooses.
struct Options {
    std::optional<std::int64_t> samples;
    std::optional<int> degree;
    std::optional<int> dimensions;
    std::optional<int> size;
    std::filesystem::path config;
    std::vector<std::string> overrides;
    double error = 1e-3;
    bool json = false;
    Ranks ranks;
};

struct Timing {
    static Timing of(std::vector<double> samples);

    double seconds = 0; ///< the median
    double spread = 0;  ///< between the quartiles, over the median
};

/// Times work on one back end, and prints rows of results.
class Bench {
public:
    Bench(std::shared_ptr<const Backend> backend, Options options);

    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] const std::shared_ptr<const Backend>& backend() const { return backend_; }
    [[nodiscard]] bool on_cpu() const { return backend_->device().is_cpu(); }

    /// That of --config, with no limit on its time.
    [[nodiscard]] Config config(Constants constants) const;
    /// Throws an InputError if the device has less.
    void require_memory(double bytes) const;
    /// Uniform in [0, 1), on the device.
    [[nodiscard]] at::Tensor random(at::IntArrayRef shape, at::ScalarType type) const;
    /// Warms up, then repeats `work` and waits for the device.
    [[nodiscard]] Timing measure(const std::function<void()>& work) const;
    /// The time of a plain copy that reads and writes this many bytes in all.
    [[nodiscard]] Timing stream(std::int64_t bytes) const;

    /// The rows of one benchmark have the same keys. An empty timing has no spread.
    void print(Json row, const Timing& timing);

private:
    std::shared_ptr<const Backend> backend_;
    Options options_;
    bool started_ = false;
};

/// Returns the largest difference over the largest entry, and throws if it is more than rounding.
double check(const std::string& variant, const at::Tensor& result, const at::Tensor& reference,
             std::optional<Precision> precision = {});

void spline(Bench& bench);
void laplace(Bench& bench);
void formula(Bench& bench);
void contraction(Bench& bench);
void ode(Bench& bench);
void solve(Bench& bench);
void step(Bench& bench);
void scaling(Bench& bench);
void train(Bench& bench);
void infer(Bench& bench);

} // namespace iganet::bench
