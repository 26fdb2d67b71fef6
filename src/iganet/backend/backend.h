#pragma once

#include <functional>
#include <memory>
#include <string>

#include "iganet/backend/bands.h"
#include "iganet/backend/contraction.h"
#include "iganet/backend/grid_spec.h"
#include "iganet/backend/pipeline_kernel.h"
#include "iganet/backend/recurrence.h"
#include "iganet/backend/sparse.h"

namespace iganet {

/// All of the kernel's type and on its device. The numbers of one case are contiguous; the cases
/// may lie any stride apart, even 0. What the expressions do not mention may be left undefined.
struct GridArguments {
    at::Tensor parameters;           ///< [case, parameter]; always needed, for the count of cases
    std::vector<at::Tensor> splines; ///< each [case, component * function]
    at::Tensor stored;               ///< [case, array, point]
};

struct GridResults {
    at::Tensor stored;                 ///< [case, array, point]
    std::vector<at::Tensor> integrals; ///< each [case, component * function]
};

/// A compiled GridSpec. It never synchronises with the device, and is bitwise reproducible.
using GridKernel = std::function<GridResults(const GridArguments&)>;

/// One derivative of scalar splines: coefficients [function] and points [point, axis] to values
/// [point]; or all three with a first axis of splines, which may lie any stride apart, even 0.
using ScatteredKernel =
    std::function<at::Tensor(const at::Tensor& coefficients, const at::Tensor& points)>;

/// A device, and a way to run kernels on it.
class Backend {
public:
    explicit Backend(const at::Device& device) : device_(device) {}
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    [[nodiscard]] const at::Device& device() const { return device_; }
    /// "aten", "simd" or "gpu".
    [[nodiscard]] virtual std::string name() const = 0;
    /// For people: the processor or the card.
    [[nodiscard]] virtual std::string hardware() const;
    /// The bytes that work on this device may take.
    [[nodiscard]] virtual double memory() const;
    struct Card {
        std::uint64_t address; ///< tells it from the others of its node
        void* stream;          ///< that all work is queued on
    };
    /// Only with the kernels for CUDA or HIP.
    [[nodiscard]] virtual std::optional<Card> card() const { return std::nullopt; }
    /// The reduced ones only where the hardware multiplies in them.
    [[nodiscard]] virtual std::vector<Precision> precisions() const;
    /// How many operations of an expression a grid kernel does in the time that it takes to read
    /// one stored number. It decides between storing and recomputing.
    [[nodiscard]] virtual double operations_per_number(at::ScalarType /*type*/) const { return 0; }

    /// `type` is at::kFloat or at::kDouble.
    [[nodiscard]] virtual GridKernel compile(const GridSpec& spec, at::ScalarType type) const = 0;
    [[nodiscard]] virtual ScatteredKernel compile_scattered(const TensorBasis& basis,
                                                            const Orders& orders,
                                                            at::ScalarType type) const = 0;

    [[nodiscard]] virtual ContractionKernel compile_contraction(const ContractionSpec& spec,
                                                                Precision precision) const {
        return library_contraction(spec, device_, precision);
    }

    [[nodiscard]] virtual BandSolver compile_band_solver(const BandShape& shape,
                                                         at::ScalarType /*type*/) const {
        return library_band_solver(shape);
    }

    [[nodiscard]] virtual SparseKernel compile_sparse(const SparseMatrix& matrix,
                                                      at::ScalarType type) const {
        return library_sparse_product(matrix.to(device_, type));
    }
    [[nodiscard]] virtual RecurrenceKernel compile_recurrence(const RecurrenceSpec& spec,
                                                              at::ScalarType type) const = 0;

    [[nodiscard]] virtual PipelineKernel compile_pipeline(const Pipeline& pipeline) const {
        return host_pipeline(pipeline);
    }

    /// Something that does what `work` does, perhaps by replaying a captured GPU graph. So `work`
    /// must do the same each time, on tensors that stay in place, and never synchronise.
    [[nodiscard]] virtual std::function<void()> replayable(std::function<void()> work) const {
        return work;
    }

private:
    at::Device device_;
};

/// Plain LibTorch operations: the reference, and the way to devices without native kernels.
std::shared_ptr<Backend> make_aten_backend(const at::Device& device);
std::shared_ptr<Backend> make_simd_backend();
/// Only in builds with CUDA or HIP.
std::shared_ptr<Backend> make_gpu_backend(int index);

/// `device` is auto, cpu, cuda[:N], hip[:N] or xpu[:N]; `kind` is auto, aten, simd or gpu. Throws
/// an InputError if that is not there. Without an N, the ranks of a node take the GPUs in turn.
std::shared_ptr<Backend> open_backend(const std::string& device, const std::string& kind = "auto",
                                      int rank_on_node = 0);

/// 0 stands for all the cores that the process may use.
void use_threads(int threads);

} // namespace iganet
