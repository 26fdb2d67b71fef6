#include "iganet/train/orthonormalise.h"

#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/linalg_vector_norm.h>

namespace iganet {
namespace {

/// Added to the diagonal of the Gram matrix, so that its Cholesky factor exists despite rounding.
constexpr double cholesky_shift = 1e-12;

/// Shifted Cholesky QR. The first pass brings a condition number of 1e7 down to about 10.
at::Tensor cholesky_qr(at::Tensor matrices, const at::Tensor& identity) {
    matrices = matrices / at::linalg_vector_norm(matrices, 2, 1, true);
    for (int pass = 0; pass < 2; ++pass) {
        const at::Tensor gram = identity.baddbmm(matrices.mT(), matrices, cholesky_shift);
        matrices = at::linalg_solve_triangular(std::get<0>(at::linalg_cholesky_ex(gram, true)),
                                               matrices, true, false);
    }
    return matrices;
}

} // namespace

void orthonormalise(std::vector<at::Tensor>& matrices) {
    if (matrices.front().is_cpu()) {
        for (at::Tensor& matrix : matrices) {
            matrix = std::get<0>(at::linalg_qr(matrix));
        }
        return;
    }
    // A GPU takes Householder's method one matrix at a time, but this for all of them at once.
    std::int64_t total = 0;
    std::int64_t largest = 0;
    for (const at::Tensor& matrix : matrices) {
        total += matrix.size(0);
        largest = std::max(largest, matrix.size(1));
    }
    const at::Tensor identity = at::eye(largest, matrices.front().options().dtype(at::kDouble));
    const at::Tensor padded = identity.repeat({total, 1, 1});
    std::int64_t first = 0;
    for (at::Tensor& matrix : matrices) {
        const std::int64_t size = matrix.size(1);
        matrix = padded.narrow(0, first, matrix.size(0))
                     .narrow(1, 0, size)
                     .narrow(2, 0, size)
                     .copy_(matrix);
        first += matrix.size(0);
    }
    padded.copy_(cholesky_qr(padded, identity));
}

} // namespace iganet
