#pragma once

#include <functional>

#include "iganet/backend/tensor.h"

namespace iganet {

/// Compressed sparse rows (CSR), on the host.
struct SparseMatrix {
    struct Entry {
        std::int64_t row;
        std::int64_t column;
        double value;
    };

    /// The entries may come in any order; duplicates are summed.
    SparseMatrix(std::int64_t rows, const std::vector<Entry>& entries);

    [[nodiscard]] std::int64_t rows() const { return starts.size(0) - 1; }
    [[nodiscard]] SparseMatrix to(const at::Device& device, at::ScalarType type) const;

    at::Tensor starts; ///< [row + 1], 32-bit like the columns
    at::Tensor columns;
    at::Tensor values;
};

/// [case, column] -> [case, row]. The numbers of a case are contiguous.
using SparseKernel = std::function<at::Tensor(const at::Tensor& x)>;

/// LibTorch operations, with a matrix that is on the device.
SparseKernel library_sparse_product(const SparseMatrix& matrix);

} // namespace iganet
