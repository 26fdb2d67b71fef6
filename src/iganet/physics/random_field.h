#pragma once

#include <functional>

#include "iganet/base/axes.h"
#include "iganet/base/random.h"
#include "iganet/spline/knots.h"

namespace iganet {

/// Gaussian random fields, as splines. Their values at points a distance d apart have the
/// squared-exponential covariance deviation^2 exp(-d^2 / (2 length^2)).
class RandomField {
public:
    RandomField(double length, double deviation) : length_(length), deviation_(deviation) {}

    /// `distances` runs along the axis, to each of its Greville points.
    void add_axis(const KnotVector& axis, const std::vector<double>& distances, bool periodic);

    /// For a domain that is no product of axes. `to_coefficients` turns values at `points` into
    /// those of the spline through them, in place.
    void set_points(const std::vector<Point>& points,
                    const std::function<void(std::span<double>)>& to_coefficients);

    [[nodiscard]] double length() const { return length_; }
    [[nodiscard]] double deviation() const { return deviation_; }
    /// The number of coefficients; 0 before the first axis.
    [[nodiscard]] int size() const;

    /// It takes at most size() normal numbers of `row`, from `column` on.
    [[nodiscard]] std::vector<double> draw(double mean, const Draws& draws, std::uint64_t row,
                                           std::uint64_t column) const;

private:
    /// A low-rank factor L of the covariance C = L L^T along one axis; its columns are the modes.
    struct Modes {
        std::int64_t functions = 0;
        std::int64_t rank = 0;
        std::vector<double> coefficients; ///< [mode, function]
    };

    /// Of the correlation matrix of `size` points, leaving out at most `lost_variance` at each.
    static Modes factorised(std::int64_t size, double lost_variance,
                            const std::function<double(std::int64_t, std::int64_t)>& correlation);

    double length_;
    double deviation_;
    std::vector<Modes> axes_;
};

} // namespace iganet
