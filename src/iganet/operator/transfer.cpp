#include "iganet/operator/transfer.h"

#include <ATen/ops/eye.h>

#include <ranges>

#include "iganet/backend/contraction.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// Entries fall off fast; subnormal ones would only slow the products down.
constexpr double transfer_drop_tolerance = 1e-20;

/// Interpolates each column of `values`, in place.
at::Tensor through_values(const KnotVector& axis, const at::Tensor& values) {
    interpolate(axis, {values.data_ptr<double>(), static_cast<std::size_t>(values.numel())},
                values.size(1));
    return values.masked_fill_(values.abs() < transfer_drop_tolerance, 0);
}

} // namespace

at::Tensor sampling_matrix(const KnotVector& axis, const std::vector<double>& points) {
    return to_tensor(collocation_matrix(axis, points, 0).dense(), {count(points), axis.size()},
                     at::kDouble);
}

at::Tensor interpolation_matrix(const KnotVector& axis) {
    return through_values(axis, at::eye(axis.size(), at::kDouble));
}

at::Tensor transfer_matrix(const KnotVector& from, const KnotVector& to) {
    return from == to ? at::eye(to.size(), at::kDouble)
                      : through_values(to, sampling_matrix(from, to.greville_points()));
}

BasisChange::BasisChange(const TensorBasis& from, const TensorBasis& to,
                         const at::TensorOptions& options) {
    std::int64_t stride = 1;
    for (int axis = 0; axis < count(from); ++axis) {
        if (from[axis] != to[axis]) {
            steps_.emplace_back(transfer_matrix(from[axis], to[axis]).to(options), stride);
        }
        stride *= to[axis].size();
    }
}

at::Tensor BasisChange::operator()(at::Tensor coefficients) const {
    for (const auto& [matrix, stride] : steps_) {
        coefficients = contract(matrix, coefficients, stride);
    }
    return coefficients;
}

at::Tensor BasisChange::transposed(at::Tensor gradient) const {
    for (const auto& [matrix, stride] : std::views::reverse(steps_)) {
        gradient = contract(matrix.t(), gradient, stride);
    }
    return gradient;
}

} // namespace iganet
