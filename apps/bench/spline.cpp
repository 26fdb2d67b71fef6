#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "bench/bench.h"
#include "iganet/backend/spline_function.h"
#include "iganet/backend/tensor_spline.h"
#include "iganet/base/error.h"
#include "iganet/base/random.h"

namespace iganet::bench {
namespace {

TensorBasis make_basis(const Options& options, bool uniform) {
    const int degree = options.degree.value_or(3);
    const int size = options.size.value_or(64);
    const int elements = size - degree;
    if (elements < 1 || std::pow(size, options.dimensions.value_or(2)) > 1e9) {
        throw InputError("--size must be above the degree, and give at most 1e9 coefficients");
    }
    TensorBasis basis;
    for (int axis = 0; axis < options.dimensions.value_or(2); ++axis) {
        std::vector<double> inner;
        for (int i = 1; i < elements; ++i) {
            inner.push_back(
                (i + (uniform ? 0 : 0.9 * (Draws(0, Purpose::sample).uniform(axis, i) - 0.5))) /
                elements);
        }
        basis.push_back(KnotVector::uniform(degree, 1).inserted(inner));
    }
    return basis;
}

/// One spline at one set of points.
class SplineTrial {
public:
    SplineTrial(Bench& bench, bool uniform, at::ScalarType type, std::int64_t samples)
        : bench_(&bench), uniform_(uniform), basis_(make_basis(bench.options(), uniform)),
          coefficients_(bench.random({size_of(basis_)}, type)),
          points_(bench.random({samples, count(basis_)}, type)) {
        const TensorSpline exact(basis_, points_.options().dtype(at::kDouble));
        const at::Tensor some = points_.slice(0, -checked).to(at::kDouble);
        reference_ = exact.by_kronecker(coefficients_.to(at::kDouble), some, exact.indices(some));
    }

    void run_fused() const {
        const SplineFunction fused(basis_, bench_->backend(), points_.scalar_type());
        const auto bytes =
            static_cast<std::int64_t>(points_.nbytes()) / count(basis_) * (count(basis_) + 1);
        run("fused", [&] { return fused(coefficients_, points_); }, bench_->stream(bytes).seconds);
    }

    void run_libtorch() const {
        const TensorSpline plain(basis_, points_.options());
        const TensorSpline::Indices known = plain.indices(points_);
        for (const bool kronecker : {true, false}) {
            for (const bool precomputed : {false, true}) {
                for (const bool recorded : {false, true}) {
                    const at::Tensor coefficients = coefficients_.detach().requires_grad_(recorded);
                    run(fmt::format("{}{}{}", kronecker ? "kronecker" : "stepwise",
                                    precomputed ? "+indices" : "", recorded ? "+gradient" : ""),
                        [&] {
                            const TensorSpline::Indices indices =
                                precomputed ? known : plain.indices(points_);
                            return kronecker ? plain.by_kronecker(coefficients, points_, indices)
                                             : plain.step_by_step(coefficients, points_, indices);
                        });
                }
            }
        }
    }

private:
    static constexpr std::int64_t checked = 10'000;

    void run(const std::string& variant, const std::function<at::Tensor()>& work,
             std::optional<double> roof = {}) const {
        check(variant, work().slice(0, -checked), reference_);
        const Timing timing = bench_->measure(work);
        bench_->print(
            {{"variant", variant},
             {"knots", uniform_ ? "uniform" : "nonuniform"},
             {"dtype", name_of(full_precision(points_.scalar_type()))},
             {"samples", points_.size(0)},
             {"ns_per_sample", 1e9 * timing.seconds / static_cast<double>(points_.size(0))},
             {"share_of_roof", roof ? Json(*roof / timing.seconds) : Json()}},
            timing);
    }

    Bench* bench_;
    bool uniform_;
    TensorBasis basis_;
    at::Tensor coefficients_;
    at::Tensor points_;
    at::Tensor reference_;
};

void run_size(Bench& bench, std::int64_t samples) {
    const int dimensions = bench.options().dimensions.value_or(2);
    const double bytes = 8.0 * static_cast<double>(samples);
    if (2.5 * bytes * (dimensions + 1) > bench.backend()->memory()) {
        spdlog::warn("{} samples do not fit in memory", samples);
        return;
    }
    // The LibTorch variants hold several arrays with a number for each live function of each point.
    const double live = std::pow(bench.options().degree.value_or(3) + 1, dimensions);
    const bool with_libtorch =
        8 * bytes * live < std::min(bench.backend()->memory(), bench.on_cpu() ? 4e9 : 1e11);
    if (!with_libtorch) {
        spdlog::info("at {} samples the LibTorch variants are left out, for their memory and time",
                     samples);
    }
    const int threads = at::get_num_threads();
    for (const bool uniform : {true, false}) {
        for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
            const SplineTrial trial(bench, uniform, type, samples);
            for (int fewer = 1; bench.on_cpu() && fewer < threads; fewer *= 2) {
                use_threads(fewer);
                trial.run_fused();
            }
            use_threads(threads);
            trial.run_fused();
            if (with_libtorch) {
                trial.run_libtorch();
            }
        }
    }
}

} // namespace

void spline(Bench& bench) {
    const auto& samples = bench.options().samples;
    for (const std::int64_t size :
         samples ? std::vector{*samples}
                 : std::vector<std::int64_t>{100, 10'000, 1'000'000, 100'000'000}) {
        run_size(bench, size);
    }
}

} // namespace iganet::bench
