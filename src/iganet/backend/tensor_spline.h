#pragma once

#include "iganet/backend/tensor.h"
#include "iganet/base/axes.h"
#include "iganet/spline/knots.h"

namespace iganet {

/// Evaluation at scattered points, written with LibTorch operations: the reference for the fused
/// kernels, and the variants that they are measured against. `points` is [point, axis], and
/// `coefficients` has one number for each function.
class TensorSpline {
public:
    struct Indices {
        std::vector<at::Tensor> first; ///< [axis]: the first nonzero function at each point
        at::Tensor functions;          ///< [point, nonzero function], first axis fastest
    };

    TensorSpline(TensorBasis basis, const at::TensorOptions& options);

    [[nodiscard]] Indices indices(const at::Tensor& points) const;
    /// [point, nonzero function]: the Kronecker product of the functions along each axis.
    [[nodiscard]] at::Tensor products(const at::Tensor& points, const Indices& indices,
                                      const Orders& orders = {}) const;

    [[nodiscard]] at::Tensor by_kronecker(const at::Tensor& coefficients, const at::Tensor& points,
                                          const Indices& indices) const;
    /// Sum factorisation: contracts one axis after the other, and never forms the product.
    [[nodiscard]] at::Tensor step_by_step(const at::Tensor& coefficients, const at::Tensor& points,
                                          const Indices& indices, const Orders& orders = {}) const;

private:
    /// [point, degree + 1].
    [[nodiscard]] at::Tensor along(int axis, const at::Tensor& points, const Indices& indices,
                                   int order) const;

    TensorBasis basis_;
    std::vector<at::Tensor> knots_;
    at::Tensor offsets_; ///< of the nonzero functions from the first
};

} // namespace iganet
