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

    SparseMatrix(at::Tensor row_starts, at::Tensor row_columns, at::Tensor row_values)
        : starts(std::move(row_starts)), columns(std::move(row_columns)),
          values(std::move(row_values)) {}

    [[nodiscard]] std::int64_t rows() const { return starts.size(0) - 1; }
    [[nodiscard]] SparseMatrix to(const at::Device& device, at::ScalarType type) const;

    /// The arrays of a matrix that has not been moved or rounded, for loops.
    struct View {
        const int* starts;
        const int* columns;
        const double* values;

        /// Calls visit(column, value).
        template <class Visit> void for_row(std::int64_t row, const Visit& visit) const {
            for (int k = starts[row]; k < starts[row + 1]; ++k) {
                visit(columns[k], values[k]);
            }
        }
    };

    [[nodiscard]] View view() const {
        return {starts.const_data_ptr<int>(), columns.const_data_ptr<int>(),
                values.const_data_ptr<double>()};
    }

    /// Of a matrix with so many columns.
    [[nodiscard]] SparseMatrix transposed(std::int64_t width) const;

    /// The product with one of so many columns. It has no duplicates.
    [[nodiscard]] SparseMatrix times(const SparseMatrix& right, std::int64_t width) const;

    at::Tensor starts; ///< [row + 1], 32-bit like the columns
    at::Tensor columns;
    at::Tensor values;
};

/// [case, column] -> [case, row]. The numbers of a case are contiguous.
using SparseKernel = std::function<at::Tensor(const at::Tensor& x)>;

/// LibTorch operations, with a matrix that is on the device.
SparseKernel library_sparse_product(const SparseMatrix& matrix);

} // namespace iganet
