#include "support/host_gpu.h"

#include <dlfcn.h>

#include <cstdlib>

#include "iganet/backend/gpu/scattered.h"
#include "iganet/backend/gpu/staged_kernel.h"
#include "support/support.h"

// What a GPU compiler provides. The contraction has no barrier, so its threads can run in turn.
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
#include <pthread.h>
#define __global__
#define __device__
#define __shared__
#define __launch_bounds__(threads)
static thread_local struct { unsigned x; } threadIdx;
static struct { unsigned x; } blockIdx, gridDim;
static pthread_barrier_t barrier;
inline void __syncthreads() { pthread_barrier_wait(&barrier); }
)";

// The threads of a block run in turn, unless they share memory and so wait for each other.
constexpr std::string_view after_source = R"(
alignas(16) unsigned char shared_memory[65536];
static void** given;
template <class... A> void call(void (*kernel)(A...), void** arguments) {
    struct Ordered { Ordered(void (*kernel)(A...), A... values) { kernel(values...); } };
    Ordered{kernel, *static_cast<A*>(*arguments++)...};
}
static void* run(void* thread) {
    threadIdx.x = reinterpret_cast<unsigned long>(thread);
    call(points_kernel, given);
    return nullptr;
}
extern "C" void launch(unsigned blocks, unsigned long threads, bool together, void** arguments) {
    pthread_t running[1024];
    pthread_barrier_init(&barrier, nullptr, threads);
    given = arguments;
    for (gridDim.x = blocks, blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        for (unsigned long i = 0; i < threads; ++i) {
            if (together) pthread_create(running + i, nullptr, run, reinterpret_cast<void*>(i));
            else run(reinterpret_cast<void*>(i));
        }
        for (unsigned long i = 0; together && i < threads; ++i) pthread_join(running[i], nullptr);
    }
    pthread_barrier_destroy(&barrier);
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
    [[nodiscard]] Limits limits() const override { return {1, 65536}; }

    [[nodiscard]] Launch load(const std::string& source, int threads,
                              int shared_bytes) const override {
        const Scratch scratch;
        const auto file =
            scratch.write("kernel.cpp", fmt::format("{}{}{}", before_source, source, after_source));
        const auto library = scratch.path() / "kernel.so";
        // A stray double in single-precision code would cost a GPU dearly, so it is an error here.
        const std::string command = fmt::format(
            "'{}' -std=c++17 -shared -fPIC -pthread -Werror=double-promotion '{}' -o '{}'",
            IGANET_HOST_COMPILER, file.string(), library.string());
        REQUIRE(std::system(command.c_str()) == 0); // NOLINT(bugprone-command-processor)
        void* handle = dlopen(library.c_str(), RTLD_NOW);
        REQUIRE(handle != nullptr);
        const auto launch = reinterpret_cast<void (*)(unsigned, unsigned long, bool, void**)>(
            dlsym(handle, "launch"));
        return [=](unsigned blocks, void** arguments) {
            launch(blocks, threads, shared_bytes > 0, arguments);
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

    [[nodiscard]] ScatteredKernel compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const override {
        return gpu_scattered_kernel(basis, orders, type, HostLauncher());
    }
};

} // namespace

std::shared_ptr<Backend> make_host_gpu_backend() { return std::make_shared<HostGpuBackend>(); }

} // namespace iganet::test
