#pragma once

#include <functional>

#include "iganet/backend/precision.h"

namespace iganet {

/// A Kronecker product of dense matrices, applied an axis at a time, first axis fastest:
///     y = (B_d x ... x B_1) x                  with the matrices B `before`,
///     z = (A_d x ... x A_1) (y / divisors)     if there are matrices A `after`.
struct ContractionSpec {
    std::vector<at::Tensor> before; ///< [axis]: [row, column]
    std::vector<at::Tensor> after;
};

/// x is [case, number], and `divisors` the same after the first products.
using ContractionKernel =
    std::function<at::Tensor(const at::Tensor& x, const at::Tensor& divisors)>;

/// One LibTorch product for each matrix, with no copy between them.
ContractionKernel library_contraction(const ContractionSpec& spec, const at::Device& device,
                                      Precision precision);

/// Multiplies along one axis by a dense matrix [rows, columns]. Each case of `x` is an array
/// [outer, columns, inner]; the result is [case, outer * rows * inner].
at::Tensor contract(const at::Tensor& matrix, const at::Tensor& x, std::int64_t inner);

} // namespace iganet
