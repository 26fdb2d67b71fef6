#pragma once

#include "iganet/solve/blocks.h"
#include "iganet/solve/krylov.h"

namespace iganet {

/// The exact inverse of a separable operator near the Jacobian (Sangalli and Tani, arXiv
/// 1602.01636), in blocks of components on each patch. The eigenvectors along each axis of space
/// come from how some reference cases vary along it; the eigenvalues follow each case's own means.
class FastDiagonalisation {
public:
    /// The reference is the Jacobian at `coefficients`. `precision` has the type of `op`.
    FastDiagonalisation(const Operator& op, const Batch& typical, const at::Tensor& coefficients,
                        Precision precision);

    /// Its results keep the constraints and ties. Unless `definite`, eigenvalues keep away from
    /// zero. `op` must outlive the map.
    [[nodiscard]] LinearMap bind(const Operator& op, const Linearisation& jacobian,
                                 bool definite) const;

private:
    std::vector<Block> blocks_;
    std::vector<Block> pressures_; ///< they act on the residual that the others leave
};

} // namespace iganet
