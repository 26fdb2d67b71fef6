#include "iganet/physics/random_field.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "iganet/base/points.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// Summed over all periodic images, unless `period` is 0.
double correlation(double distance, double length, double period) {
    const int turns = period > 0 ? static_cast<int>(std::min(2 + 8 * length / period, 100.0)) : 0;
    double sum = 0;
    for (int turn = -turns; turn <= turns; ++turn) {
        sum += std::exp(-0.5 * std::pow((distance + turn * period) / length, 2));
    }
    return sum;
}

} // namespace

RandomField::Modes
RandomField::factorised(std::int64_t size, double lost_variance,
                        const std::function<double(std::int64_t, std::int64_t)>& correlation) {
    // Pivoted Cholesky, which stops at the low numerical rank of a smooth covariance.
    Modes modes{size};
    std::vector<double> left(size, 1.0);
    std::vector<double> column(size);
    for (auto pivot = left.begin(); *pivot > lost_variance && modes.rank < size;
         pivot = std::ranges::max_element(left)) {
        const std::int64_t at = pivot - left.begin();
        const double root = std::sqrt(*pivot);
        for (std::int64_t i = 0; i < size; ++i) {
            column[i] = correlation(i, at);
        }
        for (std::int64_t k = 0; k < modes.rank; ++k) {
            const double* mode = &modes.coefficients[k * size];
            const double share = mode[at];
            for (std::int64_t i = 0; i < size; ++i) {
                column[i] -= share * mode[i];
            }
        }
        for (std::int64_t i = 0; i < size; ++i) {
            modes.coefficients.push_back(column[i] / root);
            left[i] -= column[i] * column[i] / (root * root);
        }
        ++modes.rank;
    }
    return modes;
}

void RandomField::add_axis(const KnotVector& axis, const std::vector<double>& distances,
                           bool periodic) {
    const double period = periodic ? distances.back() : 0;
    const double peak = correlation(0, length_, period);
    Modes modes = factorised(axis.size(), 1e-8, [&](std::int64_t i, std::int64_t j) {
        return correlation(distances[i] - distances[j], length_, period) / peak;
    });
    interpolate(axis, modes.coefficients, 1);
    axes_.push_back(std::move(modes));
}

void RandomField::set_points(const std::vector<Point>& points,
                             const std::function<void(std::span<double>)>& to_coefficients) {
    Modes modes = factorised(std::ssize(points), 1e-4, [&](std::int64_t i, std::int64_t j) {
        return correlation(distance(points[i], points[j]), length_, 0);
    });
    for (std::int64_t k = 0; k < modes.rank; ++k) {
        to_coefficients(std::span(modes.coefficients).subspan(k * points.size(), points.size()));
    }
    axes_ = {std::move(modes)};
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
    // The Kronecker product of the factors, an axis at a time: each pass takes the slowest axis, of
    // modes, and makes it the fastest, of functions.
    for (const auto& [functions, rank, coefficients] : std::views::reverse(axes_)) {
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
