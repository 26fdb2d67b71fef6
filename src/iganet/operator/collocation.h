#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// Throws an InputError unless the strong residual at the Greville points determines the solution.
void require_collocation(const Problem& problem, const Space& space);

/// The mean square of the strong residual at the inner Greville points, plus that of the flux
/// conditions at the Greville points of each side.
class Collocation {
public:
    struct Values {
        at::Tensor value;    ///< [case, 1]
        at::Tensor gradient; ///< [case, coefficient]
    };

    explicit Collocation(Discretisation discretisation);

    [[nodiscard]] Values operator()(const Batch& batch, const at::Tensor& coefficients) const;

private:
    void add(const Region& region);

    Discretisation discretisation_;
    std::vector<PatchKernel> kernels_;
};

} // namespace iganet
