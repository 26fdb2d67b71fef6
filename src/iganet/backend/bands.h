#pragma once

#include <functional>

#include "iganet/backend/tensor.h"

namespace iganet {

/// Many small band systems in each case, side by side. Entry (i, j) of a matrix is number
/// i * width() + j - i + half; entries outside the matrix are zero.
struct BandShape {
    int rows = 0;
    int half = 0; ///< the diagonals on each side of the main one
    std::int64_t systems = 0;

    [[nodiscard]] int width() const { return 2 * half + 1; }
};

/// Banded LU without pivoting. Both work in place, on contiguous tensors: `bands` is [case, entry,
/// system], and `x` is [case, row, system].
struct BandSolver {
    /// Leaves L below the diagonal, U above it, and on it the reciprocals of the pivots.
    std::function<void(const at::Tensor& bands)> factor;
    std::function<void(const at::Tensor& bands, const at::Tensor& x)> solve;
};

/// LibTorch operations, row by row.
BandSolver library_band_solver(const BandShape& shape);

} // namespace iganet
