#pragma once

#include "iganet/backend/tensor.h"

namespace iganet {

/// Multiplies along one axis by a dense matrix [rows, columns]. Each case of `x` is an array
/// [outer, columns, inner]; the result is [case, outer * rows * inner].
inline at::Tensor contract(const at::Tensor& matrix, const at::Tensor& x, std::int64_t inner) {
    const std::int64_t columns = matrix.size(1);
    if (inner == 1) {
        return x.reshape({-1, columns}).mm(matrix.t()).view({x.size(0), -1});
    }
    const at::Tensor slices = x.reshape({-1, columns, inner});
    return matrix.expand({slices.size(0), -1, -1}).bmm(slices).view({x.size(0), -1});
}

} // namespace iganet
