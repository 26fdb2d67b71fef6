#pragma once

#include "iganet/backend/backend.h"
#include "iganet/backend/gpu/launcher.h"

namespace iganet {

/// The part of the GPU back end that needs no GPU library: it generates kernels for a launcher.
class GeneratedBackend : public Backend {
public:
    GeneratedBackend(const at::Device& device, std::shared_ptr<const Launcher> launcher)
        : Backend(device), launcher_(std::move(launcher)) {}

    [[nodiscard]] std::string name() const override { return "gpu"; }
    [[nodiscard]] double operations_per_number(at::ScalarType type) const override;

    [[nodiscard]] GridKernel compile(const GridSpec& spec, at::ScalarType type) const override;
    [[nodiscard]] ScatteredKernel compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const override;
    [[nodiscard]] ContractionKernel compile_contraction(const ContractionSpec& spec,
                                                        Precision precision) const override;

    [[nodiscard]] BandSolver compile_band_solver(const BandShape& shape,
                                                 at::ScalarType type) const override;
    [[nodiscard]] SparseKernel compile_sparse(const SparseMatrix& matrix,
                                              at::ScalarType type) const override;
    [[nodiscard]] RecurrenceKernel compile_recurrence(const RecurrenceSpec& spec,
                                                      at::ScalarType type) const override;

    [[nodiscard]] PipelineKernel compile_pipeline(const Pipeline& pipeline) const override;

private:
    std::shared_ptr<const Launcher> launcher_;
};

} // namespace iganet
