#pragma once

#include "iganet/model/radial_layer.h"
#include <span>

namespace iganet {

/// What the outputs of a ReducedModel should be in some cases.
struct Targets {
    at::Tensor values;  ///< [case, output]
    at::Tensor weights; ///< [case, 1]: times the length of a miss, they give a relative error
};

/// Lowers the leave-one-out error of interpolating some cases, by so many steps of Adam on `map`.
/// It follows whichever of the `candidates` is easiest, and returns the position of that. All is on
/// the host.
int tune_map(ParameterMap& map, const at::Tensor& parameters, std::span<const Targets> candidates,
             int steps);

/// Interpolation with a kernel.
class Interpolation {
public:
    /// `kernel` is [case, case], with about 1 on its diagonal, which is overwritten.
    explicit Interpolation(const at::Tensor& kernel);

    struct Result {
        at::Tensor weights; ///< as those of a RadialLayer
        /// [case]: the length of what the cases before each one miss in it.
        at::Tensor misses;
    };
    [[nodiscard]] Result operator()(const at::Tensor& values) const;

private:
    at::Tensor factor_; ///< Cholesky's
};

} // namespace iganet
