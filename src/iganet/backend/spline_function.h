#pragma once

#include <ATen/core/ivalue.h>

#include "iganet/backend/backend.h"

namespace iganet {

/// A scalar spline at scattered points, through a back end's fused kernel. Autograd can
/// differentiate it, once, in both the coefficients and the points.
class SplineFunction {
public:
    SplineFunction(const TensorBasis& basis, std::shared_ptr<const Backend> backend,
                   at::ScalarType type);

    /// [function], [point, axis] -> [point]. Outside the domain, the nearest element's polynomial
    /// is extrapolated.
    [[nodiscard]] at::Tensor operator()(const at::Tensor& coefficients,
                                        const at::Tensor& points) const;

    struct Kernels;

private:
    c10::IValue kernels_; ///< in the form that autograd can keep for a backward pass
};

} // namespace iganet
