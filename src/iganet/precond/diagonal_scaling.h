#pragma once

#include "iganet/operator/shared_dofs.h"
#include "iganet/precond/blocks.h"

namespace iganet {

/// Brings the diagonal of the separable operator behind the blocks to that of a steady Jacobian,
/// which follows distortions and coefficients that are no product along the axes.
class DiagonalScaling {
public:
    /// `shared_dofs` must outlive it.
    DiagonalScaling(const BlockSource& source, const SharedDofs& shared_dofs);

    /// [case, coefficient]: what goes on both sides of the blocks' inverse.
    [[nodiscard]] at::Tensor factors(const Linearisation& jacobian) const;

private:
    const SharedDofs* shared_dofs_;
    std::vector<PatchKernel> moments_; ///< each term, tested with the basis of its field
    SparseKernel separable_;           ///< the diagonal, from the means
    SparseKernel actual_;              ///< from the means and then the moments
};

} // namespace iganet
