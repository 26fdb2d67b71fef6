#pragma once

#include <functional>

#include "iganet/backend/tensor.h"
#include "iganet/formula/pipeline.h"

namespace iganet {

/// From [case, input] to [output, case], both on the host and in double precision.
using PipelineKernel = std::function<at::Tensor(const at::Tensor& inputs)>;

/// On the host's threads.
PipelineKernel host_pipeline(const Pipeline& pipeline);

} // namespace iganet
