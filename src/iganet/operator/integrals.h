#pragma once

#include "iganet/operator/discretisation.h"
#include "iganet/operator/spots.h"

namespace iganet {

/// Integrals of physical expressions over some regions together.
class Integrals {
public:
    /// `extra_points` as in Space::quadrature().
    Integrals(const Discretisation& discretisation, const std::vector<Region>& regions,
              const std::vector<Expr>& integrands, int extra_points = 0);

    /// [case, integrand].
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& coefficients) const;

private:
    std::vector<PatchKernel> kernels_;
};

/// Of one such integral, in a steady problem.
FunctionalGradient compile_integral_gradient(const Discretisation& discretisation,
                                             const std::vector<Region>& regions,
                                             const Expr& integrand, int extra_points);

/// difference / size; where the size is zero, the difference itself.
inline at::Tensor relative(const at::Tensor& difference, const at::Tensor& size) {
    return at::where(size == 0, difference, difference / size);
}

} // namespace iganet
