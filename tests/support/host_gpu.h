#pragma once

#include "iganet/backend/backend.h"

namespace iganet::test {

/// The GPU back end with its kernels' source, generated code included, run on the CPU.
std::shared_ptr<Backend> make_host_gpu_backend();

} // namespace iganet::test
