#pragma once

#include "iganet/backend/tensor.h"

namespace iganet {

/// The sums of a radial layer, whose weights cancel in up to ten digits, with six more than double
/// precision has. Its plain sums are too rough for finite differences. All is on the host.
class ExactRadialSums {
public:
    /// `weights` is [centre, output].
    ExactRadialSums(const at::Tensor& centres, const at::Tensor& weights);

    /// From [case, coordinate] to [case, output].
    [[nodiscard]] at::Tensor operator()(const at::Tensor& points) const;

private:
    at::Tensor centres_;
    at::Tensor weights_;
    at::Tensor leading_; ///< their first bits, whose products and sums are not rounded
    at::Tensor trailing_;
};

} // namespace iganet
