#pragma once

#include "iganet/backend/backend.h"

namespace iganet::test {

/// The GPU back end with its kernels' source compiled for the CPU, in warps of 32 or 64 threads.
std::shared_ptr<Backend> make_host_gpu_backend(int warp = 32);

} // namespace iganet::test
