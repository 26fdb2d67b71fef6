#pragma once

/// The one place that tells CUDA from HIP. IGANET_GPU(Name) is cudaName or hipName, and
/// IGANET_RTC(Name) is nvrtcName or hiprtcName.
#ifdef IGANET_WITH_HIP
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#define IGANET_GPU(name) hip##name
#define IGANET_RTC(name) hiprtc##name
#else
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvrtc.h>
#define IGANET_GPU(name) cuda##name
#define IGANET_RTC(name) nvrtc##name
#endif

#include <string>

#include "iganet/base/error.h"

namespace iganet::gpu {

#ifdef IGANET_WITH_HIP
using DeviceProperties = hipDeviceProp_t;
#else
using DeviceProperties = cudaDeviceProp;
#endif

using Stream = IGANET_GPU(Stream_t);

inline void check(IGANET_GPU(Error_t) status) {
    if (status != IGANET_GPU(Success)) {
        throw RunError(std::string("the GPU reports: ") + IGANET_GPU(GetErrorString)(status));
    }
}

} // namespace iganet::gpu
