#include "iganet/backend/gpu/generated_backend.h"

#include "iganet/backend/gpu/contraction.h"
#include "iganet/backend/gpu/march_kernel.h"
#include "iganet/backend/gpu/per_thread.h"
#include "iganet/backend/gpu/scattered.h"

namespace iganet {

double GeneratedBackend::operations_per_number(at::ScalarType type) const {
    // About ten multiplications and ten additions in float32 for each byte.
    return type == at::kFloat ? 80.0 : 160.0 / launcher_->limits().double_slowdown;
}

GridKernel GeneratedBackend::compile(const GridSpec& spec, at::ScalarType type) const {
    return march_kernel(spec, at::device(device()).dtype(type), *launcher_);
}

ScatteredKernel GeneratedBackend::compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const {
    return gpu_scattered_kernel(basis, orders, at::device(device()).dtype(type), launcher_);
}

ContractionKernel GeneratedBackend::compile_contraction(const ContractionSpec& spec,
                                                        Precision precision) const {
    return gpu_contraction(spec, device(), precision, *launcher_);
}

BandSolver GeneratedBackend::compile_band_solver(const BandShape& shape,
                                                 at::ScalarType type) const {
    return gpu_band_solver(shape, type, *launcher_);
}

SparseKernel GeneratedBackend::compile_sparse(const SparseMatrix& matrix,
                                              at::ScalarType type) const {
    return gpu_sparse_product(matrix.to(device(), type), *launcher_);
}

RecurrenceKernel GeneratedBackend::compile_recurrence(const RecurrenceSpec& spec,
                                                      at::ScalarType type) const {
    return gpu_recurrence(spec, type, *launcher_);
}

PipelineKernel GeneratedBackend::compile_pipeline(const Pipeline& pipeline) const {
    return gpu_pipeline(pipeline, device(), *launcher_);
}

} // namespace iganet
