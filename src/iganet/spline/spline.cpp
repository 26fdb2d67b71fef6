#include "iganet/spline/spline.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// The basis functions of one axis that are nonzero at a point.
struct Window {
    std::array<double, limits::degree + 1> values;
    int size;
    std::int64_t stride;
};

double sum_along(const std::array<Window, max_axes>& windows, int axis, const double* first) {
    const Window& window = windows[axis];
    double sum = 0;
    for (int k = 0; k < window.size; ++k) {
        const double* slice = first + k * window.stride;
        sum += window.values[k] * (axis == 0 ? *slice : sum_along(windows, axis - 1, slice));
    }
    return sum;
}

double binomial(int n, int k) { return k == 0 ? 1 : binomial(n - 1, k - 1) * n / k; }

/// Coefficients [outer, coarse.size(), inner] in the basis `fine`. Interpolation reproduces
/// whatever its basis spans, so this serves for knot insertion and degree elevation alike.
std::vector<double> transfer(const std::vector<double>& data, const KnotVector& coarse,
                             const KnotVector& fine, std::int64_t inner) {
    std::vector<double> result =
        collocation_matrix(coarse, fine.greville_points(), 0).times(data, inner);
    interpolate(fine, result, inner);
    return result;
}

} // namespace

double evaluate(const TensorBasis& basis, std::span<const double> coefficients, const Point& at,
                const Orders& orders) {
    std::array<Window, max_axes> windows{};
    std::int64_t offset = 0;
    std::int64_t stride = 1;
    for (int axis = 0; axis < count(basis); ++axis) {
        offset += stride * basis[axis].evaluate(at[axis], orders[axis], windows[axis].values);
        windows[axis].size = basis[axis].degree() + 1;
        windows[axis].stride = stride;
        stride *= basis[axis].size();
    }
    return sum_along(windows, count(basis) - 1, &coefficients[offset]);
}

Spline::Spline(TensorBasis basis, std::vector<double> coefficients, std::vector<double> weights)
    : basis_(std::move(basis)), numerators_(std::move(coefficients)), weights_(std::move(weights)) {
    if (basis_.empty() || count(basis_) > max_axes) {
        throw InputError(fmt::format("a spline has 1 to {} axes, not {}", max_axes, basis_.size()));
    }
    const std::int64_t size = size_of(basis_);
    if (std::ssize(numerators_) % size != 0 ||
        (!weights_.empty() && std::ssize(weights_) != size)) {
        throw InputError(fmt::format("{} coefficients and {} weights do not fit {} basis functions",
                                     numerators_.size(), weights_.size(), size));
    }
    for (std::size_t i = 0; i < numerators_.size() && !weights_.empty(); ++i) {
        numerators_[i] *= weights_[i % size];
    }
}

Spline Spline::interpolating(TensorBasis basis, std::vector<double> values) {
    std::int64_t inner = 1;
    for (const KnotVector& axis : basis) {
        interpolate(axis, values, inner);
        inner *= axis.size();
    }
    return {std::move(basis), std::move(values)};
}

int Spline::components() const {
    return static_cast<int>(std::ssize(numerators_) / size_of(basis_));
}

std::vector<double> Spline::coefficients() const {
    std::vector<double> result = numerators_;
    for (std::size_t i = 0; i < result.size() && !weights_.empty(); ++i) {
        result[i] /= weights_[i % weights_.size()];
    }
    return result;
}

double Spline::operator()(int component, const Point& at, const Orders& orders) const {
    double value =
        evaluate(basis_, std::span(numerators_).subspan(component * size_of(basis_)), at, orders);
    if (weights_.empty()) {
        return value;
    }
    // Leibniz's rule for numerator = weight * spline, solved for the highest derivative.
    const std::array<int, max_axes> range = {orders[0] + 1, orders[1] + 1, orders[2] + 1,
                                             orders[3] + 1};
    for (std::int64_t i = 1; i < product(range); ++i) {
        const Orders on_weight = unflatten(i, range);
        Orders rest{};
        double factor = 1;
        for (int axis = 0; axis < max_axes; ++axis) {
            rest[axis] = orders[axis] - on_weight[axis];
            factor *= binomial(orders[axis], on_weight[axis]);
        }
        value -= factor * evaluate(basis_, weights_, at, on_weight) * (*this)(component, at, rest);
    }
    return value / evaluate(basis_, weights_, at);
}

Spline Spline::with_knots(int axis, const std::vector<double>& knots) const {
    return refined(axis, basis_[axis].with_degree(basis_[axis].degree()).inserted(knots));
}

Spline Spline::elevated(int axis, int steps) const {
    if (steps < 0) {
        throw InputError("a degree can only be raised");
    }
    return refined(axis, basis_[axis].with_degree(basis_[axis].degree() + steps));
}

Spline Spline::refined(int axis, const KnotVector& finer) const {
    const std::vector<int> shape = shape_of(basis_);
    const std::int64_t inner = product(std::span(shape).first(axis));
    Spline result = *this;
    result.basis_[axis] = finer;
    result.numerators_ = transfer(numerators_, basis_[axis], finer, inner);
    result.weights_ = transfer(weights_, basis_[axis], finer, inner);
    return result;
}

} // namespace iganet
