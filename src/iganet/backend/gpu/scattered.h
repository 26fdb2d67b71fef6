#pragma once

#include "iganet/backend/backend.h"
#include "iganet/backend/gpu/launcher.h"

namespace iganet {

ScatteredKernel gpu_scattered_kernel(const TensorBasis& basis, const Orders& orders,
                                     const at::TensorOptions& options,
                                     std::shared_ptr<const Launcher> launcher);

} // namespace iganet
