#include "iganet/spline/knots.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "iganet/base/axes.h"
#include "iganet/base/error.h"
#include "iganet/base/limits.h"

namespace iganet {

KnotVector::KnotVector(int degree, std::vector<double> knots)
    : degree_(degree), knots_(std::move(knots)) {
    if (degree < 0 || degree > limits::degree) {
        throw InputError(
            fmt::format("the degree is {}; it may be at most {}", degree, limits::degree));
    }
    if (size() <= degree) {
        throw InputError(fmt::format("degree {} needs at least {} knots, but there are {}", degree,
                                     2 * degree + 2, knots_.size()));
    }
    for (int i = 0; i < count(knots_); ++i) {
        if (!std::isfinite(knots_[i])) {
            throw InputError(fmt::format("knot {} is not a finite number", i + 1));
        }
        if (i > 0 && knots_[i] < knots_[i - 1]) {
            throw InputError(
                fmt::format("the knots decrease, from {} to {}", knots_[i - 1], knots_[i]));
        }
    }
    if (low() == high()) {
        throw InputError("the knots span no interval");
    }
    for (const double knot : breakpoints()) {
        const bool is_end = knot == low() || knot == high();
        const int most = is_end ? degree + 1 : degree;
        if (multiplicity(knot) > most) {
            throw InputError(fmt::format(
                "the knot {} appears {} times; degree {} allows {} {}", knot, multiplicity(knot),
                degree, most,
                is_end ? "at an end" : "inside, or the spline would be discontinuous there"));
        }
    }
}

KnotVector KnotVector::uniform(int degree, int elements, double low, double high) {
    std::vector<double> knots(degree + 1, low);
    knots.insert(knots.end(), degree + 1, high);
    return KnotVector(degree, std::move(knots)).subdivided(elements);
}

KnotVector KnotVector::through(int degree, const std::vector<double>& breakpoints) {
    std::vector<double> knots = breakpoints;
    knots.insert(knots.begin(), degree, breakpoints.front());
    knots.insert(knots.end(), degree, breakpoints.back());
    return {degree, std::move(knots)};
}

std::vector<double> KnotVector::breakpoints() const {
    std::vector<double> points(knots_.begin() + degree_, knots_.begin() + size() + 1);
    points.erase(std::ranges::unique(points).begin(), points.end());
    return points;
}

int KnotVector::multiplicity(double knot) const {
    return count(std::ranges::equal_range(knots_, knot));
}

int KnotVector::inner_multiplicity() const {
    int most = 0;
    for (const double knot : breakpoints()) {
        most = std::max(most, knot == low() || knot == high() ? 0 : multiplicity(knot));
    }
    return most;
}

std::vector<double> KnotVector::greville_points() const {
    if (degree_ == 0) {
        return {std::midpoint(low(), high())};
    }
    std::vector<double> points;
    for (int i = 1; i <= size(); ++i) {
        // Summing differences keeps a repeated knot exact.
        double offset = 0;
        for (int k = 1; k < degree_; ++k) {
            offset += knots_[i + k] - knots_[i];
        }
        points.push_back(knots_[i] + offset / degree_);
    }
    return points;
}

int KnotVector::first_function(double t) const {
    const auto after = t >= high() ? std::ranges::lower_bound(knots_, high())
                                   : std::ranges::upper_bound(knots_, std::max(t, low()));
    return std::min(static_cast<int>(after - knots_.begin()), size()) - 1 - degree_;
}

int KnotVector::evaluate(double t, int order, std::span<double> values) const {
    const int first = first_function(t);
    const int span = first + degree_;
    std::fill_n(values.begin(), degree_ + 1, 0.0);
    values[0] = order <= degree_ ? 1 : 0;
    // The Cox-de Boor recurrence raises the degree; in its last `order` steps the recurrence for
    // derivatives takes its place.
    for (int p = 1; p <= degree_; ++p) {
        const bool differentiate = p > degree_ - order;
        double carried = 0;
        for (int k = 0; k < p; ++k) {
            const double left = knots_[span + k + 1 - p];
            const double right = knots_[span + k + 1];
            const double value = values[k];
            values[k] = carried + value * ((differentiate ? -p : right - t) / (right - left));
            carried = value * ((differentiate ? p : t - left) / (right - left));
        }
        values[p] = carried;
    }
    return first;
}

KnotVector KnotVector::inserted(const std::vector<double>& knots) const {
    std::vector<double> all = knots_;
    for (const double knot : knots) {
        if (!(knot > low() && knot < high())) {
            throw InputError(
                fmt::format("the knot {} is not inside ({}, {})", knot, low(), high()));
        }
        all.push_back(knot);
    }
    std::ranges::sort(all);
    return {degree_, std::move(all)};
}

KnotVector KnotVector::with_degree(int degree) const {
    std::vector<double> knots;
    for (const double knot : breakpoints()) {
        const bool is_end = knot == low() || knot == high();
        const int repeats =
            is_end ? degree + 1 : std::max(1, multiplicity(knot) + degree - degree_);
        knots.insert(knots.end(), repeats, knot);
    }
    return {degree, std::move(knots)};
}

KnotVector KnotVector::subdivided(int elements) const {
    const std::vector<double> ends = breakpoints();
    const int spans = count(ends) - 1;
    const int pieces = (elements + spans - 1) / spans;
    std::vector<double> knots;
    for (int span = 0; span < spans; ++span) {
        for (int i = 1; i < pieces; ++i) {
            knots.push_back(std::lerp(ends[span], ends[span + 1], static_cast<double>(i) / pieces));
        }
    }
    return inserted(knots);
}

KnotVector KnotVector::mapped(double from, double to, bool flipped) const {
    if (from == low() && to == high() && !flipped) {
        return *this;
    }
    std::vector<double> knots;
    for (const double knot : knots_) {
        knots.push_back(
            std::lerp(from, to, (flipped ? high() - knot : knot - low()) / (high() - low())));
    }
    std::ranges::sort(knots);
    return {degree_, std::move(knots)};
}

KnotVector KnotVector::merged(const KnotVector& other) const {
    const std::vector<double> own = breakpoints();
    const std::vector<double> given = other.breakpoints();
    std::vector<double> added;
    for (int i = 1; i + 1 < count(given); ++i) {
        const auto after = std::ranges::lower_bound(own, given[i]);
        const double nearest = *after - given[i] < given[i] - after[-1] ? *after : after[-1];
        const double slack = std::min({2e-5 * (high() - low()), (given[i] - given[i - 1]) / 4,
                                       (given[i + 1] - given[i]) / 4});
        const double knot = std::abs(nearest - given[i]) <= slack ? nearest : given[i];
        added.insert(added.end(), std::max(0, other.multiplicity(given[i]) - multiplicity(knot)),
                     knot);
    }
    return inserted(added);
}

std::vector<int> shape_of(const TensorBasis& basis) {
    std::vector<int> shape;
    shape.reserve(basis.size());
    for (const KnotVector& axis : basis) {
        shape.push_back(axis.size());
    }
    return shape;
}

std::int64_t size_of(const TensorBasis& basis) { return product(shape_of(basis)); }

TensorBasis constant_basis(const TensorBasis& basis) {
    TensorBasis result;
    for (const KnotVector& axis : basis) {
        result.push_back(KnotVector::uniform(0, 1, axis.low(), axis.high()));
    }
    return result;
}

} // namespace iganet
