#include "iganet/physics/random_field.h"

#include <algorithm>
#include <cmath>

#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// The share of the variance that the modes may leave out.
constexpr double lost_variance = 1e-8;

/// On a circle of this `period`, unless that is 0, every way round counts.
double correlation(double distance, double length, double period) {
    const int turns = period > 0 ? static_cast<int>(std::min(2 + 8 * length / period, 100.0)) : 0;
    double sum = 0;
    for (int turn = -turns; turn <= turns; ++turn) {
        sum += std::exp(-0.5 * std::pow((distance + turn * period) / length, 2));
    }
    return sum;
}

} // namespace

void RandomField::add_axis(const KnotVector& axis, const std::vector<double>& distances,
                           bool periodic) {
    const std::int64_t n = axis.size();
    const double period = periodic ? distances.back() : 0;
    const double peak = correlation(0, length_, period);
    // Cholesky's method with pivots, which stops at the rank that a smooth covariance has.
    Modes modes{n};
    std::vector<double> left(n, 1.0);
    for (auto pivot = left.begin(); *pivot > lost_variance && modes.rank < n;
         pivot = std::ranges::max_element(left)) {
        const std::int64_t at = pivot - left.begin();
        const double root = std::sqrt(*pivot);
        for (std::int64_t i = 0; i < n; ++i) {
            double entry = correlation(distances[i] - distances[at], length_, period) / peak;
            for (std::int64_t k = 0; k < modes.rank; ++k) {
                entry -= modes.coefficients[k * n + i] * modes.coefficients[k * n + at];
            }
            modes.coefficients.push_back(entry / root);
            left[i] -= entry * entry / (root * root);
        }
        ++modes.rank;
    }
    interpolate(axis, modes.coefficients, 1);
    axes_.push_back(std::move(modes));
}

int RandomField::size() const {
    std::int64_t size = axes_.empty() ? 0 : 1;
    for (const Modes& modes : axes_) {
        size *= modes.functions;
    }
    return static_cast<int>(size);
}

std::vector<double> RandomField::draw(double mean, const Draws& draws, std::uint64_t row,
                                      std::uint64_t column) const {
    std::int64_t numbers = 1;
    for (const Modes& modes : axes_) {
        numbers *= modes.rank;
    }
    std::vector<double> values(numbers);
    for (double& value : values) {
        value = deviation_ * draws.normal(row, column++);
    }
    // Each pass takes the slowest axis, of modes, and makes it the fastest, of functions.
    for (auto modes = axes_.rbegin(); modes != axes_.rend(); ++modes) {
        const auto& [functions, rank, coefficients] = *modes;
        const std::int64_t lines = std::ssize(values) / rank;
        std::vector<double> next(lines * functions);
        for (std::int64_t line = 0; line < lines; ++line) {
            for (std::int64_t k = 0; k < rank; ++k) {
                const double share = values[k * lines + line];
                for (std::int64_t i = 0; i < functions; ++i) {
                    next[line * functions + i] += share * coefficients[k * functions + i];
                }
            }
        }
        values = std::move(next);
    }
    for (double& value : values) {
        value += mean;
    }
    return values;
}

} // namespace iganet
