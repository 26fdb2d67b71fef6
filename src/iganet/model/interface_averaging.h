#pragma once

#include "iganet/backend/tensor.h"
#include "iganet/geometry/connectivity.h"

namespace iganet {

/// Lets the images of several patches see each other: the points that they share get their mean.
class InterfaceAveraging {
public:
    InterfaceAveraging() = default;
    InterfaceAveraging(const std::vector<int>& shape, int patches,
                       const std::vector<Interface>& interfaces, const at::TensorOptions& options);

    /// For [case * patch, point, channel]; autograd can follow it.
    [[nodiscard]] at::Tensor operator()(const at::Tensor& x) const;

private:
    int patches_ = 1;
    at::Tensor shared_; ///< points, counted over all patches
    at::Tensor copies_; ///< [shared point * copy], filled up with the point itself
    at::Tensor shares_; ///< [shared point, copy, 1]
};

} // namespace iganet
