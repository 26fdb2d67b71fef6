#pragma once

#include "iganet/base/axes.h"
#include "iganet/spline/knots.h"

namespace iganet {

/// Derivative `orders` of the scalar spline with these coefficients, at one point.
double evaluate(const TensorBasis& basis, std::span<const double> coefficients, const Point& at,
                const Orders& orders = {});

/// A tensor-product B-spline or NURBS on the host, in 1 to 4 parametric dimensions.
class Spline {
public:
    /// `coefficients` is [component, function], not multiplied by the weights. A B-spline has no
    /// weights.
    Spline(TensorBasis basis, std::vector<double> coefficients, std::vector<double> weights = {});

    /// The B-spline through `values` [component, point] at the Greville points.
    static Spline interpolating(TensorBasis basis, std::vector<double> values);

    [[nodiscard]] const TensorBasis& basis() const { return basis_; }
    [[nodiscard]] int components() const;
    [[nodiscard]] std::vector<double> coefficients() const;
    [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

    [[nodiscard]] double operator()(int component, const Point& at,
                                    const Orders& orders = {}) const;

    /// Knot insertion along an axis; the function is unchanged.
    [[nodiscard]] Spline with_knots(int axis, const std::vector<double>& knots) const;
    /// Degree elevation by `steps` along an axis; the function is unchanged.
    [[nodiscard]] Spline elevated(int axis, int steps) const;

private:
    /// The space of `finer` must contain that of the present axis.
    [[nodiscard]] Spline refined(int axis, const KnotVector& finer) const;

    TensorBasis basis_;
    std::vector<double> numerators_; ///< coefficients times weights
    std::vector<double> weights_;
};

} // namespace iganet
