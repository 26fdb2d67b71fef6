#pragma once

#include "iganet/backend/backend.h"

namespace iganet {

ScatteredKernel simd_scattered_kernel(const TensorBasis& basis, const Orders& orders,
                                      at::ScalarType type);

} // namespace iganet
