#pragma once

#include "iganet/backend/backend.h"
#include "iganet/backend/gpu/launcher.h"

namespace iganet {

/// One launch for all of a spec, and a small one for each integral to add up its tiles.
GridKernel march_kernel(const GridSpec& spec, const at::TensorOptions& options,
                        const Launcher& launcher);

} // namespace iganet
