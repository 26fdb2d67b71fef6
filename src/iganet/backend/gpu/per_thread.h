#pragma once

#include "iganet/backend/bands.h"
#include "iganet/backend/gpu/launcher.h"
#include "iganet/backend/pipeline_kernel.h"
#include "iganet/backend/recurrence.h"
#include "iganet/backend/sparse.h"

/// The kernels in which each thread has a small problem to itself.
namespace iganet {

BandSolver gpu_band_solver(const BandShape& shape, at::ScalarType type, const Launcher& launcher);

/// The matrix is on the device.
SparseKernel gpu_sparse_product(const SparseMatrix& matrix, const Launcher& launcher);

/// The variables stay in registers for all steps.
RecurrenceKernel gpu_recurrence(const RecurrenceSpec& spec, at::ScalarType type,
                                const Launcher& launcher);

PipelineKernel gpu_pipeline(const Pipeline& pipeline, const at::Device& device,
                            const Launcher& launcher);

} // namespace iganet
