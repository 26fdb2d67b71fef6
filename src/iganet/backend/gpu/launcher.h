#pragma once

#include "gpu/contraction.h"
#include "iganet/backend/backend.h"

namespace iganet {

/// How kernels reach a device. Tests run the same kernels on the host through this.
class Launcher {
public:
    using Launch = std::function<void(unsigned blocks, void** arguments)>;

    struct Limits {
        int processors = 1;
        int shared_bytes = 0; ///< for one block
    };

    Launcher() = default;
    Launcher(const Launcher&) = delete;
    Launcher& operator=(const Launcher&) = delete;
    virtual ~Launcher() = default;

    [[nodiscard]] virtual Limits limits() const = 0;
    /// `source` defines the kernel "points_kernel". It may declare its shared memory as
    /// `extern __shared__ unsigned char shared_memory[]`.
    [[nodiscard]] virtual Launch load(const std::string& source, int threads,
                                      int shared_bytes) const = 0;
    virtual void contract(const gpu::Contractions<float>& batch, int cases) const = 0;
    virtual void contract(const gpu::Contractions<double>& batch, int cases) const = 0;
};

} // namespace iganet
