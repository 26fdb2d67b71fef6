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

SparseMatrix SparseMatrix::transposed(std::int64_t width) const {
    std::vector<Entry> entries;
    entries.reserve(values.numel());
    const View own = view();
    for (std::int64_t row = 0, all = rows(); row < all; ++row) {
        own.for_row(row,
                    [&](int column, double value) { entries.push_back({column, row, value}); });
    }
    return {width, entries};
}

SparseMatrix SparseMatrix::times(const SparseMatrix& right, std::int64_t width) const {
    std::vector<Entry> entries;
    std::vector<std::int64_t> places(width, -1); // of each column's last entry
    const View first = view();
    const View second = right.view();
    for (std::int64_t row = 0, all = rows(); row < all; ++row) {
        const std::int64_t start = std::ssize(entries);
        first.for_row(row, [&](int middle, double factor) {
            second.for_row(middle, [&](int column, double value) {
                if (places[column] < start) {
                    places[column] = std::ssize(entries);
                    entries.push_back({row, column, 0});
                }
                entries[places[column]].value += factor * value;
            });
        });
    }
    return {rows(), entries};
}

SparseKernel library_sparse_product(const SparseMatrix& matrix) {
    return [matrix, rows = at::repeat_interleave(matrix.starts.diff())](const at::Tensor& x) {
        return x.new_zeros({x.size(0), matrix.rows()})
            .index_add_(1, rows, x.index_select(1, matrix.columns) * matrix.values);
    };
}

} // namespace iganet
