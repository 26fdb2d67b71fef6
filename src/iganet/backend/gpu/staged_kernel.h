#pragma once

#include "gpu/contraction.h"
#include "iganet/backend/backend.h"
#include "iganet/backend/gpu/point_source.h"

namespace iganet {

/// How kernels reach a device. Tests run the same kernels on the host through this.
class Launcher {
public:
    using Launch = std::function<void(unsigned blocks, void** arguments)>;

    Launcher() = default;
    Launcher(const Launcher&) = delete;
    Launcher& operator=(const Launcher&) = delete;
    virtual ~Launcher() = default;

    /// `source` is a point_source().
    [[nodiscard]] virtual Launch load(const std::string& source) const = 0;
    virtual void contract(const gpu::Contractions<float>& batch, int cases) const = 0;
    virtual void contract(const gpu::Contractions<double>& batch, int cases) const = 0;
};

/// Runs a GridSpec as one launch for each level of sum factorisation, around one generated kernel.
GridKernel staged_kernel(const GridSpec& spec, const at::TensorOptions& options,
                         const std::shared_ptr<const Launcher>& launcher);

} // namespace iganet
