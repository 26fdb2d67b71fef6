#pragma once

#include "iganet/backend/tensor.h"
#include "iganet/spline/knots.h"

/// Dense matrices along one axis. The functions give them on the host, in double precision.
namespace iganet {

/// [point, function].
at::Tensor sampling_matrix(const KnotVector& axis, const std::vector<double>& points);

/// From values at the Greville points to the coefficients of the spline through them.
at::Tensor interpolation_matrix(const KnotVector& axis);

/// From coefficients in one basis to those in another, exactly if that contains the first.
at::Tensor transfer_matrix(const KnotVector& from, const KnotVector& to);

/// The Kronecker product of those matrices, for splines [case, component * function].
class BasisChange {
public:
    BasisChange(const TensorBasis& from, const TensorBasis& to, const at::TensorOptions& options);

    [[nodiscard]] at::Tensor operator()(at::Tensor coefficients) const;
    [[nodiscard]] at::Tensor transposed(at::Tensor gradient) const;

private:
    std::vector<std::pair<at::Tensor, std::int64_t>> steps_; ///< a matrix, and its axis's stride
};

} // namespace iganet
