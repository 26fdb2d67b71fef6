#include "iganet/backend/backend.h"

#include <cmath>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/option_names.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// "cuda", "hip", or empty in a build without GPU kernels.
constexpr std::string_view gpu_platform = IGANET_GPU_PLATFORM;

int device_count(std::string_view family) {
    if (family == "xpu") {
        return at::hasXPU() ? at::detail::getXPUHooks().deviceCount() : 0;
    }
    // LibTorch calls AMD's devices CUDA devices too.
    return family == gpu_platform ? static_cast<int>(at::getNumGPUs()) : 0;
}

at::Device find_device(const std::string& text, int rank_on_node) {
    // A job may show each rank all GPUs of the node, or only its own.
    const auto in_turn = [&](std::string_view family) {
        return static_cast<at::DeviceIndex>(rank_on_node % std::max(1, device_count(family)));
    };
    if (text == "auto" || text == "cpu") {
        const bool gpu = text == "auto" && !gpu_platform.empty() && device_count(gpu_platform) > 0;
        return gpu ? at::Device(at::kCUDA, in_turn(gpu_platform)) : at::Device(at::kCPU);
    }
    const auto parts = split(text, ':');
    const std::string_view family = parts[0];
    const double index = parts.size() == 1 ? in_turn(family) : parse_number(parts[1]).value_or(-1);
    if ((family != "cuda" && family != "hip" && family != "xpu") || parts.size() > 2 || index < 0 ||
        index != std::floor(index)) {
        throw InputError("unknown device; write auto, cpu, cuda[:N], hip[:N] or xpu[:N]");
    }
    if (family == "xpu" ? !at::hasXPU() : family != gpu_platform) {
        throw InputError(fmt::format("no such device: this build has no {} support; use {} cpu, "
                                     "or build against a LibTorch that has it",
                                     family, option_names().device));
    }
    if (index >= device_count(family)) {
        throw InputError(
            fmt::format("no such device: {} visible",
                        counted(device_count(family), std::string(family) + " device")));
    }
    return {family == "xpu" ? at::kXPU : at::kCUDA, static_cast<at::DeviceIndex>(index)};
}

} // namespace

std::string Backend::hardware() const {
    return device_.is_cpu()
               ? fmt::format("{}, {}", processor_name(), counted(at::get_num_threads(), "thread"))
               : device_.str();
}

double Backend::memory() const {
    if (device_.is_cpu()) {
        return usable_memory();
    }
    try {
        return static_cast<double>(
            c10::getDeviceAllocator(device_.type())->getMemoryInfo(device_.index()).first);
    } catch (const c10::Error&) {
        return usable_memory(); // Integrated GPUs do not say, and use the host's.
    }
}

std::vector<Precision> Backend::precisions() const {
    if (device_.is_cuda()) {
        if constexpr (!gpu_platform.empty()) {
            return make_gpu_backend(device_.index())->precisions();
        }
    }
    std::vector<Precision> result = {Precision::float64, Precision::float32};
    if (device_.is_xpu() || processor_multiplies_bf16()) {
        result.push_back(Precision::bf16);
    }
    return result;
}

std::shared_ptr<Backend> open_backend(const std::string& device, const std::string& kind,
                                      int rank_on_node) {
    const at::Device found = at_place(fmt::format("{} {}", option_names().device, device), [&] {
        return find_device(lower_case(device), rank_on_node);
    });
    if (kind == "aten" || (kind == "auto" && found.is_xpu())) {
        return make_aten_backend(found);
    }
    if (found.is_cpu() && (kind == "auto" || kind == "simd")) {
        return make_simd_backend();
    }
    if constexpr (!gpu_platform.empty()) {
        if (found.is_cuda() && (kind == "auto" || kind == "gpu")) {
            return make_gpu_backend(found.index());
        }
    }
    throw InputError(fmt::format("--backend {} does not run on {}", kind, found.str()));
}

void use_threads(int threads) { at::set_num_threads(threads > 0 ? threads : usable_cores()); }

} // namespace iganet
