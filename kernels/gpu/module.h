#pragma once

#include <string>

namespace iganet::gpu {

struct Device {
    std::string name;
    std::string architecture;       ///< that code is compiled for, such as "sm_90" or "gfx90a"
    unsigned long long address = 0; ///< on the PCI bus
    double free_bytes = 0;
    int processors = 0;
    int shared_bytes = 0; ///< for one block
    int warp = 0;
    int double_slowdown = 2; ///< of float64 against float32
    bool has_tf32 = false;   ///< in tensor cores
    bool has_bf16 = false;
};

Device current_device();

/// Names the run-time compiler, since another version makes other code.
std::string compiler_version();

/// Source text to a binary, through NVRTC or hipRTC. It needs no device.
std::string compile(const std::string& source, const std::string& architecture);

/// A compiled kernel on the current device. It stays loaded, as a captured graph may still hold it.
class Function {
public:
    Function(const std::string& binary, const char* name, int threads, int shared_bytes);

    /// `arguments` points at each of the kernel's arguments.
    void launch(unsigned blocks, void** arguments, void* stream) const;

private:
    void* handle_ = nullptr;
    unsigned threads_;
    unsigned shared_bytes_;
};

} // namespace iganet::gpu
