#include <future>
#include <map>

#include "gpu/module.h"
#include "iganet/backend/gpu/generated_backend.h"
#include "iganet/backend/gpu/kernel_cache.h"
#include "iganet/backend/gpu/torch_runtime.h"

namespace iganet {
namespace {

/// A kernel that compiles in the background, and is waited for by its first launch.
class PendingKernel {
public:
    PendingKernel(const std::string& source, const std::string& architecture, int threads,
                  int shared_bytes)
        : binary_(std::async(std::launch::async,
                             [=] {
                                 return cached_binary(
                                     architecture + " " + gpu::compiler_version() + source,
                                     [&] { return gpu::compile(source, architecture); });
                             })),
          threads_(threads), shared_bytes_(shared_bytes) {}

    void launch(unsigned blocks, void** arguments) {
        if (!function_) {
            function_.emplace(binary_.get(), "kernel", threads_, shared_bytes_);
        }
        function_->launch(blocks, arguments, torch_runtime::current_stream());
    }

private:
    std::shared_future<std::string> binary_;
    int threads_;
    int shared_bytes_;
    std::optional<gpu::Function> function_;
};

class DeviceLauncher final : public Launcher {
public:
    explicit DeviceLauncher(gpu::Device device) : device_(std::move(device)) {}

    [[nodiscard]] Limits limits() const override {
        return {device_.processors, device_.shared_bytes, device_.warp, device_.double_slowdown,
                device_.has_tf32 && device_.architecture.starts_with("sm_")};
    }

    [[nodiscard]] Launch load(const std::string& source, int threads,
                              int shared_bytes) const override {
        auto& kernel = kernels_[source];
        if (!kernel) {
            kernel = std::make_shared<PendingKernel>(source, device_.architecture, threads,
                                                     shared_bytes);
        }
        return [kernel](unsigned blocks, void** arguments) { kernel->launch(blocks, arguments); };
    }

private:
    gpu::Device device_;
    mutable std::map<std::string, std::shared_ptr<PendingKernel>> kernels_;
};

class GpuBackend final : public GeneratedBackend {
public:
    GpuBackend(at::DeviceIndex index, const gpu::Device& card)
        : GeneratedBackend({at::kCUDA, index}, std::make_shared<DeviceLauncher>(card)),
          card_(card) {}

    [[nodiscard]] std::string hardware() const override { return card_.name; }

    [[nodiscard]] double memory() const override { return card_.free_bytes; }

    [[nodiscard]] std::optional<Card> card() const override {
        return Card{card_.address, torch_runtime::current_stream()};
    }

    [[nodiscard]] std::vector<Precision> precisions() const override {
        std::vector<Precision> result = {Precision::float64, Precision::float32};
        if (card_.has_tf32) {
            result.push_back(Precision::tf32);
        }
        if (card_.has_bf16) {
            result.push_back(Precision::bf16);
        }
        return result;
    }

    [[nodiscard]] std::function<void()> replayable(std::function<void()> work) const override {
        return torch_runtime::recorded(std::move(work));
    }

private:
    gpu::Device card_;
};

} // namespace

std::shared_ptr<Backend> make_gpu_backend(int index) {
    torch_runtime::use_device(index);
    return std::make_shared<GpuBackend>(static_cast<at::DeviceIndex>(index), gpu::current_device());
}

} // namespace iganet
