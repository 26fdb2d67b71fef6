#include "iganet/backend/simd/sparse.h"

#include "iganet/backend/simd/dynamic_schedule.h"

namespace iganet {
namespace {

template <class T> at::Tensor multiply_rows(const SparseMatrix& matrix, const at::Tensor& x) {
    const std::int64_t rows = matrix.rows();
    at::Tensor y = at::empty({x.size(0), rows}, x.options());
    const int* starts = matrix.starts.const_data_ptr<int>();
    const int* columns = matrix.columns.const_data_ptr<int>();
    const T* values = matrix.values.const_data_ptr<T>();
    const T* in = x.const_data_ptr<T>();
    T* out = y.data_ptr<T>();
    dynamic_parallel_for(y.numel(), 8192, [&](std::int64_t first, std::int64_t last) {
        while (first < last) {
            const T* own = in + first / rows * x.stride(0);
            for (std::int64_t row = first % rows; row < rows && first < last; ++row) {
                T sum = 0;
                for (int k = starts[row]; k < starts[row + 1]; ++k) {
                    sum += values[k] * own[columns[k]];
                }
                out[first++] = sum;
            }
        }
    });
    return y;
}

} // namespace

SparseKernel simd_sparse_product(const SparseMatrix& matrix) {
    return std::bind_front(matrix.values.scalar_type() == at::kFloat ? multiply_rows<float>
                                                                     : multiply_rows<double>,
                           matrix);
}

} // namespace iganet
