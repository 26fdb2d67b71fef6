#pragma once

#include <functional>

#include "iganet/backend/precision.h"

namespace iganet::bench {

/// Multiplies by a matrix [row, column] along every axis of `x` but its first. Both are contiguous.
using AxisProducts = std::function<at::Tensor(const at::Tensor& matrix, const at::Tensor& x)>;

/// For tensors of bfloat16 if that is the precision. It is empty in a build without cuTENSOR, and
/// on a device that is not NVIDIA's.
AxisProducts cutensor_products(const at::Device& device, Precision precision);

} // namespace iganet::bench
