#pragma once

#include <functional>

/// What the GPU back end needs of LibTorch's own CUDA or ROCm layer.
namespace iganet::torch_runtime {

/// Makes a device the current one, on a stream that allows graph capture.
void use_device(int index);

/// A cudaStream_t or a hipStream_t.
void* current_stream();

/// As Backend::replayable(), through a CUDA or HIP graph.
std::function<void()> recorded(std::function<void()> work);

} // namespace iganet::torch_runtime
