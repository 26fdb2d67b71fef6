#pragma once

#include "iganet/backend/sparse.h"

namespace iganet {

SparseKernel simd_sparse_product(const SparseMatrix& matrix);

} // namespace iganet
