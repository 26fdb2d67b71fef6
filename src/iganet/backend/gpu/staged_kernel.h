#pragma once

#include "iganet/backend/gpu/launcher.h"

namespace iganet {

/// Runs a GridSpec as one launch for each level of sum factorisation, around one generated kernel.
GridKernel staged_kernel(const GridSpec& spec, const at::TensorOptions& options,
                         const std::shared_ptr<const Launcher>& launcher);

} // namespace iganet
