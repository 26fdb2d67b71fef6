#include "support/host_gpu.h"

#include <dlfcn.h>

#include <cstdlib>

#include "iganet/backend/gpu/generated_backend.h"
#include "support/support.h"

namespace iganet::test {
namespace {

constexpr int shared_limit = 65536;

// What a GPU compiler provides. Each thread is a fibre, which a barrier suspends.
constexpr std::string_view before_source = R"(
#include <ucontext.h>
extern "C" void* memset(void*, int, unsigned long);
#define __global__
#define __device__
#define __shared__
#define __launch_bounds__(threads)
#define UNARY(name) extern "C" double name(double); extern "C" float name##f(float);
#define BINARY(name) extern "C" double name(double, double); extern "C" float name##f(float, float);
UNARY(fabs) UNARY(floor) UNARY(sqrt) UNARY(exp) UNARY(log) UNARY(sin) UNARY(cos) UNARY(tan)
UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh)
UNARY(atanh) UNARY(erf) BINARY(pow) BINARY(atan2) BINARY(fmin) BINARY(fmax)
inline float fmin(float a, float b) { return fminf(a, b); }
inline float fmax(float a, float b) { return fmaxf(a, b); }
static struct { unsigned x; } threadIdx, blockIdx;
static ucontext_t scheduler, fibres[1024];
inline void __syncthreads() { swapcontext(fibres + threadIdx.x, &scheduler); }
)";

// From one barrier to the next the warps run in turn, upwards at one width and downwards at the
// other, so that a missing barrier shows. Shared memory starts as NaN.
constexpr std::string_view after_source = R"(
Pack shared_packs[SHARED_BYTES / 16 + 2];
static void** given;
static int finished;
template <class... A> void call(void (*function)(A...), void** arguments) {
    struct Ordered { Ordered(void (*function)(A...), A... values) { function(values...); } };
    Ordered{function, *static_cast<A*>(*arguments++)...};
}
static void run() {
    for (;; __syncthreads()) {
        call(kernel, given);
        ++finished;
    }
}
extern "C" __attribute__((visibility("default"))) bool launch(unsigned blocks, void** arguments) {
    static char stacks[threads][1 << 17];
    for (int i = 0; i < threads; ++i) {
        getcontext(fibres + i);
        fibres[i].uc_stack = {stacks[i], 0, sizeof(stacks[i])};
        makecontext(fibres + i, run, 0);
    }
    given = arguments;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        memset(shared_packs, 255, sizeof(shared_packs));
        for (finished = 0; finished == 0;) {
            for (int i = 0; i < threads; ++i) {
                threadIdx.x = WARP == 32 ? i : threads - WARP - i / WARP * WARP + i % WARP;
                swapcontext(&scheduler, fibres + threadIdx.x);
            }
        }
        const signed char past_the_end = reinterpret_cast<signed char*>(shared_packs)[SHARED_BYTES + 3];
        if (finished != threads || past_the_end != -1) return false;
    }
    return true;
}
)";

using HostKernel = bool (*)(unsigned blocks, void** arguments);

HostKernel compile_for_host(const std::string& source, int warp, int shared_bytes) {
    const Scratch scratch;
    const auto file =
        scratch.write("kernel.cpp", fmt::format("{}{}{}", before_source, source, after_source));
    const auto library = scratch.path() / "kernel.so";
    // A stray double in single-precision code would cost a GPU dearly, so it is an error here.
    const std::string command =
        fmt::format("'{}' -std=c++17 -shared -fPIC -fvisibility=hidden -Werror=double-promotion "
                    "-DWARP={} -DSHARED_BYTES={} '{}' -o '{}'",
                    IGANET_HOST_COMPILER, warp, shared_bytes, file.string(), library.string());
    REQUIRE(std::system(command.c_str()) == 0); // NOLINT(bugprone-command-processor)
    void* handle = dlopen(library.c_str(), RTLD_NOW);
    REQUIRE(handle != nullptr);
    return reinterpret_cast<HostKernel>(dlsym(handle, "launch"));
}

class HostLauncher final : public Launcher {
public:
    explicit HostLauncher(int warp) : warp_(warp) {}

    [[nodiscard]] Limits limits() const override { return {2, shared_limit, warp_}; }

    [[nodiscard]] Launch load(const std::string& source, int threads,
                              int shared_bytes) const override {
        REQUIRE(threads % warp_ == 0);
        REQUIRE(shared_bytes <= shared_limit);
        return [=, warp = warp_](unsigned blocks, void** arguments) {
            static std::map<std::pair<std::string, int>, HostKernel> kernels;
            HostKernel& kernel = kernels[{source, warp}];
            if (kernel == nullptr) {
                kernel = compile_for_host(source, warp, shared_bytes);
            }
            if (!kernel(blocks, arguments)) {
                FAIL("threads passed different barriers, or wrote past their shared memory");
            }
        };
    }

private:
    int warp_;
};

} // namespace

std::shared_ptr<Backend> make_host_gpu_backend(int warp) {
    return std::make_shared<GeneratedBackend>(at::kCPU, std::make_shared<HostLauncher>(warp));
}

} // namespace iganet::test
