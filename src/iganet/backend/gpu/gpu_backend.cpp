#include <map>

#include "gpu/module.h"
#include "gpu/runtime.h"
#include "iganet/backend/gpu/kernel_cache.h"
#include "iganet/backend/gpu/scattered.h"
#include "iganet/backend/gpu/staged_kernel.h"
#include "iganet/backend/gpu/torch_runtime.h"

namespace iganet {
namespace {

using torch_runtime::current_stream;

class DeviceLauncher final : public Launcher {
public:
    [[nodiscard]] Limits limits() const override {
        const gpu::DeviceProperties properties = gpu::current_device_properties();
        return {properties.multiProcessorCount, gpu::most_shared_bytes(properties)};
    }

    [[nodiscard]] Launch load(const std::string& source, int threads,
                              int shared_bytes) const override {
        auto loaded = functions_.find(source);
        if (loaded == functions_.end()) {
            const std::string binary =
                cached_binary(architecture_ + " " + gpu::compiler_version() + source,
                              [&] { return gpu::compile(source, architecture_); });
            loaded = functions_.try_emplace(source, binary, "points_kernel", threads, shared_bytes)
                         .first;
        }
        return [function = loaded->second](unsigned blocks, void** arguments) {
            function.launch(blocks, arguments, current_stream());
        };
    }

    void contract(const gpu::Contractions<float>& batch, int cases) const override {
        gpu::contract(batch, cases, current_stream());
    }

    void contract(const gpu::Contractions<double>& batch, int cases) const override {
        gpu::contract(batch, cases, current_stream());
    }

private:
    std::string architecture_ = gpu::current_architecture();
    mutable std::map<std::string, gpu::Function> functions_;
};

class GpuBackend final : public Backend {
public:
    explicit GpuBackend(at::DeviceIndex index) : Backend({at::kCUDA, index}) {
        torch_runtime::use_device(index);
        launcher_ = std::make_shared<DeviceLauncher>();
        std::size_t total = 0;
        gpu::check(IGANET_GPU(MemGetInfo)(&free_bytes_, &total));
    }

    [[nodiscard]] std::string name() const override { return "gpu"; }

    [[nodiscard]] std::string hardware() const override {
        return gpu::current_device_properties().name;
    }

    [[nodiscard]] double memory() const override { return static_cast<double>(free_bytes_); }

    [[nodiscard]] GridKernel compile(const GridSpec& spec, at::ScalarType type) const override {
        return staged_kernel(spec, at::device(device()).dtype(type), launcher_);
    }

    [[nodiscard]] ScatteredKernel compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const override {
        return gpu_scattered_kernel(basis, orders, at::device(device()).dtype(type), *launcher_);
    }

    [[nodiscard]] std::function<void()> replayable(std::function<void()> work) const override {
        return torch_runtime::recorded(std::move(work));
    }

private:
    std::shared_ptr<const Launcher> launcher_;
    std::size_t free_bytes_ = 0;
};

} // namespace

std::shared_ptr<Backend> make_gpu_backend(int index) {
    return std::make_shared<GpuBackend>(static_cast<at::DeviceIndex>(index));
}

} // namespace iganet
