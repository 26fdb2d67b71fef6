#pragma once

#include "iganet/backend/gpu/launcher.h"

namespace iganet {

/// One generated kernel with a thread for each point. Degrees and sizes are constants in it, and
/// its tables lie in shared memory where they fit.
ScatteredKernel gpu_scattered_kernel(const TensorBasis& basis, const Orders& orders,
                                     const at::TensorOptions& options, const Launcher& launcher);

} // namespace iganet
