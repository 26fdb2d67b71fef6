#pragma once

#include "iganet/backend/contraction.h"
#include "iganet/backend/gpu/launcher.h"

namespace iganet {

/// One launch for all the products, where a case fits a block's shared memory; else the library's.
ContractionKernel gpu_contraction(const ContractionSpec& spec, const at::Device& device,
                                  Precision precision, const Launcher& launcher);

} // namespace iganet
