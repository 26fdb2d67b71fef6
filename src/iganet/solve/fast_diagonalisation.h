#pragma once

#include "iganet/operator/operator.h"
#include "iganet/solve/krylov.h"

namespace iganet {

/// The exact inverse of a separable operator near the Jacobian (Sangalli and Tani, arXiv
/// 1602.01636), for each component of each field on each patch. The eigenvectors along each axis
/// come from how some reference cases vary along it; the eigenvalues follow each case's own means.
class FastDiagonalisation {
public:
    /// The reference is the Jacobian at `coefficients`. `precision` has the type of `op`.
    FastDiagonalisation(const Operator& op, const Batch& typical, const at::Tensor& coefficients,
                        Precision precision);

    /// It is zero on constrained coefficients. Unless `definite`, eigenvalues keep away from zero.
    [[nodiscard]] LinearMap bind(const Linearisation& jacobian, bool definite) const;

private:
    struct Block {
        Selection positions;
        ContractionKernel solve; ///< to the modes, a division, and back
        at::Tensor spectra;      ///< [Operator::diagonals(), mode]: means to eigenvalues
    };

    std::vector<Block> blocks_;
};

} // namespace iganet
