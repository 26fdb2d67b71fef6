#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// Integrals of physical expressions over some regions together.
class Integrals {
public:
    /// `extra_points` as in Space::quadrature().
    Integrals(Discretisation discretisation, const std::vector<Region>& regions,
              const std::vector<Expr>& integrands, int extra_points = 0);

    /// [case, integrand].
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& coefficients) const;

private:
    Discretisation discretisation_;
    std::vector<std::pair<int, GridKernel>> kernels_;
};

/// The L2 norm of all fields together over the physical domain.
class Norm {
public:
    explicit Norm(const Discretisation& discretisation);

    /// [case].
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& coefficients) const {
        return square_(batch, coefficients).squeeze(1).sqrt();
    }

    /// [case]: the norm of `change` over that of `whole`; huge, not undefined, where that is zero.
    [[nodiscard]] at::Tensor ratio(const Batch& batch, const at::Tensor& change,
                                   const at::Tensor& whole) const {
        return quotient((*this)(batch, change), (*this)(batch, whole).clamp_min(1e-300));
    }

private:
    Integrals square_;
};

/// difference / size; where the size is zero, the difference itself.
inline at::Tensor relative(const at::Tensor& difference, const at::Tensor& size) {
    return at::where(size == 0, difference, difference / size);
}

} // namespace iganet
