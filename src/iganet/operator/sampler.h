#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// Positions and fields at equally spaced parametric points, ends included, in time too.
class Sampler {
public:
    /// Throws an InputError if the samples of one case would not fit in memory.
    Sampler(Discretisation discretisation, int points_per_axis);

    [[nodiscard]] std::int64_t cases_at_once() const { return cases_at_once_; }

    /// The positions, then each field and each derived one; all [case, point, component], patch
    /// after patch.
    [[nodiscard]] std::vector<at::Tensor> operator()(const Batch& batch,
                                                     const at::Tensor& coefficients) const;

private:
    Discretisation discretisation_;
    std::vector<std::int64_t> components_;
    std::vector<GridKernel> kernels_;
    std::int64_t cases_at_once_ = 1;
};

} // namespace iganet
