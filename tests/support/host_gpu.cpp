#include "support/host_gpu.h"

#include <dlfcn.h>

#include <cstdlib>

#include "iganet/backend/gpu/staged_kernel.h"
#include "support/support.h"

// What a GPU compiler provides. The kernels have no barriers, so their threads can run in turn.
namespace {
struct Index {
    unsigned x = 0;
    unsigned y = 0;
};
Index threadIdx; // NOLINT(readability-identifier-naming)
Index blockIdx;  // NOLINT(readability-identifier-naming)
Index gridDim;   // NOLINT(readability-identifier-naming)
} // namespace
#define __global__ // NOLINT(bugprone-reserved-identifier)

#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#include "gpu/contraction.cuh"

namespace iganet::test {
namespace {

constexpr std::string_view before_source = R"(
#include <math.h>
#define __global__
#define __device__
#define __launch_bounds__(threads)
static struct { unsigned x; } threadIdx, blockIdx;
)";

constexpr std::string_view after_source = R"(
template <class... A> void call(void (*kernel)(A...), void** arguments) {
    struct Ordered { Ordered(void (*kernel)(A...), A... values) { kernel(values...); } };
    Ordered{kernel, *static_cast<A*>(*arguments++)...};
}
extern "C" void launch(unsigned blocks, unsigned threads, void** arguments) {
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x)
        for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) call(points_kernel, arguments);
}
)";

template <class T> void run_contractions(const gpu::Contractions<T>& batch, int cases) {
    gridDim.x = 3;
    for (blockIdx.y = 0; std::cmp_less(blockIdx.y, batch.count); ++blockIdx.y) {
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
            for (threadIdx.x = 0; threadIdx.x < gpu::block_size; ++threadIdx.x) {
                gpu::contraction_kernel(batch, cases);
            }
        }
    }
}

class HostLauncher final : public Launcher {
public:
    [[nodiscard]] Launch load(const std::string& source) const override {
        const Scratch scratch;
        const auto file =
            scratch.write("kernel.cpp", fmt::format("{}{}{}", before_source, source, after_source));
        const auto library = scratch.path() / "kernel.so";
        // A stray double in single-precision code would cost a GPU dearly, so it is an error here.
        const std::string command =
            fmt::format("'{}' -std=c++17 -shared -fPIC -Werror=double-promotion '{}' -o '{}'",
                        IGANET_HOST_COMPILER, file.string(), library.string());
        REQUIRE(std::system(command.c_str()) == 0); // NOLINT(bugprone-command-processor)
        void* handle = dlopen(library.c_str(), RTLD_NOW);
        REQUIRE(handle != nullptr);
        const auto launch =
            reinterpret_cast<void (*)(unsigned, unsigned, void**)>(dlsym(handle, "launch"));
        return [launch](unsigned blocks, void** arguments) {
            launch(blocks, gpu::block_size, arguments);
        };
    }

    void contract(const gpu::Contractions<float>& batch, int cases) const override {
        run_contractions(batch, cases);
    }

    void contract(const gpu::Contractions<double>& batch, int cases) const override {
        run_contractions(batch, cases);
    }
};

class HostGpuBackend final : public Backend {
public:
    HostGpuBackend() : Backend(at::kCPU) {}

    [[nodiscard]] std::string name() const override { return "gpu"; }

    [[nodiscard]] GridKernel compile(const GridSpec& spec, at::ScalarType type) const override {
        return staged_kernel(spec, type, std::make_shared<HostLauncher>());
    }
};

} // namespace

std::shared_ptr<Backend> make_host_gpu_backend() { return std::make_shared<HostGpuBackend>(); }

} // namespace iganet::test
