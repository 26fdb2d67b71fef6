#include "iganet/backend/gpu/torch_runtime.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAStream.h>

#include "iganet/backend/tensor.h"

namespace iganet::torch_runtime {

void use_device(int index) {
    const at::Device device(at::kCUDA, static_cast<at::DeviceIndex>(index));
    c10::cuda::set_device(device.index());
    // The first allocation makes the context that loading a kernel needs.
    at::zeros({1}, device).cpu();
    // The default stream cannot be recorded.
    if (c10::cuda::getCurrentCUDAStream() == c10::cuda::getDefaultCUDAStream()) {
        c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromPool());
    }
}

void* current_stream() { return c10::cuda::getCurrentCUDAStream().stream(); }

std::function<void()> recorded(std::function<void()> work) {
    // The first call runs as it is, since libraries set themselves up in it.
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
