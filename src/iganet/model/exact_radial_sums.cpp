#include "iganet/model/exact_radial_sums.h"

#include <cfloat>
#include <cmath>

#include <ATen/Parallel.h>

namespace iganet {
namespace {

/// Two factors of 20 bits leave 13 for the sum of their products.
constexpr double leading_steps = 0x1p20;
/// Adding this rounds a number below 1 to those bits.
constexpr double leading_shift = 0x1p52 / leading_steps;

struct DoubleDouble {
    double high;
    double low;
};

/// Knuth's error-free sum.
DoubleDouble two_sum(double a, double b) {
    const double sum = a + b;
    const double part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
}

DoubleDouble squared(const DoubleDouble& x) {
    const double square = x.high * x.high;
    return {square, std::fma(x.high, x.high, -square) + 2 * x.high * x.low};
}

/// As radial_kernel().
DoubleDouble exact_kernel(std::span<const double> point, std::span<const double> centre) {
    DoubleDouble sum{4, 0};
    for (std::size_t i = 0; i < point.size(); ++i) {
        const DoubleDouble square = squared(two_sum(point[i], -centre[i]));
        const DoubleDouble next = two_sum(sum.high, square.high);
        sum = {next.high, next.low + sum.low + square.low};
    }
    const DoubleDouble divisor = squared(sum);
    const double value = 16 / divisor.high;
    return {value, (std::fma(-value, divisor.high, 16) - value * divisor.low) * value / 16};
}

} // namespace

ExactRadialSums::ExactRadialSums(const at::Tensor& centres, const at::Tensor& weights)
    : centres_(on_host(centres)), weights_(on_host(weights)) {
    const at::Tensor units =
        weights_.abs().amax(0).clamp_min(DBL_MIN * leading_steps).log2().ceil().exp2() /
        leading_steps;
    leading_ = (weights_ / units).round() * units;
    trailing_ = weights_ - leading_;
}

at::Tensor ExactRadialSums::operator()(const at::Tensor& points) const {
    const at::Tensor host = on_host(points);
    const std::int64_t width = centres_.size(1);
    const std::int64_t centres = centres_.size(0);
    const at::Tensor parts = at::empty({2, host.size(0), centres}, at::kDouble);
    double* const leading = parts[0].data_ptr<double>();
    double* const trailing = parts[1].data_ptr<double>();
    const std::span<const double> places = span_of(centres_);
    at::parallel_for(0, host.size(0), 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t row = first; row < last; ++row) {
            const std::span<const double> point = span_of(host).subspan(row * width, width);
            for (std::int64_t i = row * centres, centre = 0; centre < centres; ++i, ++centre) {
                const auto [high, low] = exact_kernel(point, places.subspan(centre * width, width));
                leading[i] = (high + leading_shift) - leading_shift;
                trailing[i] = (high - leading[i]) + low;
            }
        }
    });
    return parts[0].mm(leading_) + parts[0].mm(trailing_).addmm_(parts[1], weights_);
}

} // namespace iganet
