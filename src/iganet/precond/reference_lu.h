#pragma once

#include "iganet/linear/block_tridiagonal_lu.h"

namespace iganet {

/// The exact inverses of the Jacobians of a few cases, as the preconditioner of a whole family that
/// fast diagonalisation serves badly. Each case takes the one whose Jacobian acts most like its
/// own.
class References {
public:
    /// `jacobian` is at the references' solutions, which are their first guesses plus `changes`.
    /// `units` [1, coefficient] measure the fields.
    References(const BlockTridiagonalLU& slabs, const Linearisation& jacobian,
               const LinearMap& rough_inverse, at::Tensor changes, at::Tensor units);

    [[nodiscard]] References in_type(at::ScalarType type) const;

    /// [case, coefficient]: what each Jacobian and then the first inverse make of the first change.
    [[nodiscard]] at::Tensor fingerprints(const BlockTridiagonalLU& slabs,
                                          const Linearisation& jacobian) const;

    /// `slabs` has the same space and type, and must outlive the map. On a GPU nothing waits.
    [[nodiscard]] LinearMap bind(const BlockTridiagonalLU& slabs,
                                 const Linearisation& jacobian) const;

    /// A guess plus the change that leaves each case the least residual, or plus nothing.
    [[nodiscard]] at::Tensor improved(const BlockTridiagonalLU& slabs, const Batch& batch,
                                      const at::Tensor& guess) const;

private:
    /// What the first inverse makes of residuals, in units.
    [[nodiscard]] at::Tensor measured(const BlockTridiagonalLU& slabs, const Batch& batch,
                                      const at::Tensor& residual) const;
    BlockTridiagonalLU::Factors factors_;
    at::Tensor changes_;
    at::Tensor units_;
    at::Tensor fingerprints_;
};

/// [row of a, row of b]: the squared distance over the product of the lengths.
at::Tensor dissimilarity(const at::Tensor& a, const at::Tensor& b);

} // namespace iganet
