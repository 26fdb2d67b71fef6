#include "iganet/backend/sparse.h"

#include <numeric>

#include "iganet/base/error.h"

namespace iganet {

SparseMatrix::SparseMatrix(std::int64_t rows, const std::vector<Entry>& entries) {
    if (std::ssize(entries) > INT_MAX) {
        throw InputError("space: too many unknowns for several patches; use fewer elements");
    }
    std::vector<int> next(rows + 1);
    for (const Entry& entry : entries) {
        ++next[entry.row + 1];
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    starts = to_tensor(next, {rows + 1}, at::kInt);
    columns = at::empty({std::ssize(entries)}, at::kInt);
    values = at::empty({std::ssize(entries)}, at::kDouble);
    int* own_columns = columns.data_ptr<int>();
    auto* own_values = values.data_ptr<double>();
    for (const auto& [row, column, value] : entries) {
        own_columns[next[row]] = static_cast<int>(column);
        own_values[next[row]++] = value;
    }
}

SparseMatrix SparseMatrix::to(const at::Device& device, at::ScalarType type) const {
    SparseMatrix result = *this;
    result.starts = starts.to(device);
    result.columns = columns.to(device);
    result.values = values.to(device, type);
    return result;
}

SparseKernel library_sparse_product(const SparseMatrix& matrix) {
    return [matrix, rows = at::repeat_interleave(matrix.starts.diff())](const at::Tensor& x) {
        return x.new_zeros({x.size(0), matrix.rows()})
            .index_add_(1, rows, x.index_select(1, matrix.columns) * matrix.values);
    };
}

} // namespace iganet
