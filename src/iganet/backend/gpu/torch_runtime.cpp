#include "iganet/backend/gpu/torch_runtime.h"

// A ROCm build of LibTorch has translated its CUDA headers. Up to 2.10 that renamed most of what
// they declare, and from 2.11 it does not, so this file keeps to the names that both ways give.
#ifdef IGANET_WITH_HIP
#include <ATen/hip/HIPGraph.h>
#include <c10/hip/HIPStream.h>
#else
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAStream.h>
#endif
#include <c10/core/impl/VirtualGuardImpl.h>

#include "iganet/backend/tensor.h"

namespace iganet::torch_runtime {

void use_device(int index) {
    const at::Device device(at::kCUDA, static_cast<at::DeviceIndex>(index));
    const c10::impl::VirtualGuardImpl runtime(device.type());
    runtime.setDevice(device);
    // The first allocation makes the context that loading a kernel needs.
    at::zeros({1}, device).cpu();
    // The default stream does not allow graph capture.
    if (runtime.getStream(device) == runtime.getDefaultStream(device)) {
        runtime.exchangeStream(runtime.getStreamFromGlobalPool(device));
    }
}

void* current_stream() {
#ifdef IGANET_WITH_HIP
    return c10::hip::getCurrentHIPStream().stream();
#else
    return c10::cuda::getCurrentCUDAStream().stream();
#endif
}

std::function<void()> recorded(std::function<void()> work) {
    // The first call is a warm-up without capture, since libraries set themselves up in it.
    return [work = std::move(work), graph = std::make_shared<at::cuda::CUDAGraph>(),
            calls = 0]() mutable {
        if (calls == 0) {
            work();
        } else {
            if (calls == 1) {
                graph->capture_begin();
                work();
                graph->capture_end();
            }
            graph->replay();
        }
        calls = std::min(calls + 1, 2);
    };
}

} // namespace iganet::torch_runtime
