#include "iganet/backend/tensor_spline.h"

#include <ATen/ops/bucketize.h>

namespace iganet {

TensorSpline::TensorSpline(TensorBasis basis, const at::TensorOptions& options)
    : basis_(std::move(basis)) {
    std::vector<std::int64_t> offsets = {0};
    std::int64_t stride = 1;
    for (const KnotVector& axis : basis_) {
        knots_.push_back(to_tensor(axis.knots(), {-1}, options));
        const std::size_t before = offsets.size();
        for (std::size_t i = 0; i < before * axis.degree(); ++i) {
            offsets.push_back(offsets[i] + stride);
        }
        stride *= axis.size();
    }
    offsets_ = to_indices(offsets, options.device());
}

TensorSpline::Indices TensorSpline::indices(const at::Tensor& points) const {
    Indices result;
    at::Tensor corner;
    for (int axis = count(basis_) - 1; axis >= 0; --axis) {
        const KnotVector& knots = basis_[axis];
        const at::Tensor after =
            at::bucketize(points.detach().select(1, axis).contiguous(), knots_[axis], false, true);
        const at::Tensor first =
            (after - (knots.degree() + 1))
                .clamp_(knots.first_function(knots.low()), knots.first_function(knots.high()));
        corner = corner.defined() ? first.add(corner, knots.size()) : first;
        result.first.insert(result.first.begin(), first);
    }
    result.functions = corner.unsqueeze(1) + offsets_;
    return result;
}

at::Tensor TensorSpline::along(int axis, const at::Tensor& points, const Indices& indices,
                               int order) const {
    const int degree = basis_[axis].degree();
    const at::Tensor t = points.select(1, axis).contiguous();
    std::vector<at::Tensor> near; // the knots around the point's span
    for (int k = 1; k <= 2 * degree; ++k) {
        near.push_back(knots_[axis].slice(0, k).index_select(0, indices.first[axis]));
    }
    // As in KnotVector::evaluate().
    std::vector<at::Tensor> values = {at::full(t.sizes(), order <= degree ? 1 : 0, t.options())};
    for (int p = 1; p <= degree; ++p) {
        at::Tensor carried;
        for (int k = 0; k < p; ++k) {
            const at::Tensor& left = near[degree + k - p];
            const at::Tensor& right = near[degree + k];
            const at::Tensor share = values[k] / (right - left);
            const at::Tensor falling = p > degree - order ? share * -p : share * (right - t);
            values[k] = k == 0 ? falling : carried + falling;
            carried = p > degree - order ? share * p : share * (t - left);
        }
        values.push_back(carried);
    }
    return at::stack(values, 1);
}

at::Tensor TensorSpline::products(const at::Tensor& points, const Indices& indices,
                                  const Orders& orders) const {
    at::Tensor result = along(0, points, indices, orders[0]);
    for (int axis = 1; axis < count(basis_); ++axis) {
        result = (along(axis, points, indices, orders[axis]).unsqueeze(2) * result.unsqueeze(1))
                     .flatten(1);
    }
    return result;
}

at::Tensor TensorSpline::by_kronecker(const at::Tensor& coefficients, const at::Tensor& points,
                                      const Indices& indices) const {
    return (coefficients.take(indices.functions) * products(points, indices)).sum(1);
}

at::Tensor TensorSpline::step_by_step(const at::Tensor& coefficients, const at::Tensor& points,
                                      const Indices& indices, const Orders& orders) const {
    at::Tensor local = coefficients.take(indices.functions);
    for (int axis = count(basis_) - 1; axis >= 0; --axis) {
        const at::Tensor factors = along(axis, points, indices, orders[axis]);
        local = (local.unflatten(1, {factors.size(1), local.size(1) / factors.size(1)}) *
                 factors.unsqueeze(2))
                    .sum(1);
    }
    return local.squeeze(1);
}

} // namespace iganet
