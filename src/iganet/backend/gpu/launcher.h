#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace iganet {

/// How kernels reach a device. Tests run the same kernels on the host through this.
class Launcher {
public:
    using Launch = std::function<void(unsigned blocks, void** arguments)>;

    struct Limits {
        int processors = 1;
        int shared_bytes = 0; ///< for one block
        int warp = 32;
        int double_slowdown = 2;   ///< of float64 against float32
        bool tensor_cores = false; ///< NVIDIA's, with tf32 and bf16
    };

    Launcher() = default;
    Launcher(const Launcher&) = delete;
    Launcher& operator=(const Launcher&) = delete;
    virtual ~Launcher() = default;

    [[nodiscard]] virtual Limits limits() const = 0;
    /// `source` begins with kernel_head(), and defines the function "kernel".
    [[nodiscard]] virtual Launch load(const std::string& source, int threads,
                                      int shared_bytes) const = 0;
};

/// Defines `real` and `threads`, followed by kernels/gpu/common.cuh.
std::string kernel_head(bool single_precision, int threads);

/// Defines a function of a position that gives the numbers of a list, at compile time.
std::string constant_list(const std::string& name, const std::vector<int>& values);

/// Calls a kernel with these arguments, which must have the very types that it declares.
template <class... Arguments>
void call(const Launcher::Launch& launch, std::int64_t blocks, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> pointers = {&arguments...};
    launch(static_cast<unsigned>(blocks), pointers.data());
}

} // namespace iganet
