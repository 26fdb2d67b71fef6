#pragma once

#include "iganet/precond/diagonal_scaling.h"

namespace iganet {

/// Whether a preconditioner takes a DiagonalScaling where it can.
enum class Scaling : std::uint8_t { if_it_helps, never, always };

/// The inverse of an operator near the Jacobian that is separable on each patch, in blocks of
/// components; on a lone patch it is exact (Sangalli and Tani, arXiv 1602.01636). The modes come
/// from how some reference cases vary along each axis; the eigenvalues follow each case's own
/// means.
class FastDiagonalisation {
public:
    struct Options {
        Precision precision; ///< with the type of the operator
        bool definite;       ///< or else eigenvalues keep away from zero
        Scaling scaling;
    };

    /// The reference is the Jacobian at `coefficients`. `op` and `joints` must outlive this.
    FastDiagonalisation(const Operator& op, const SharedDofs& shared_dofs, const Batch& typical,
                        const at::Tensor& coefficients, const Options& options);

    /// Its results keep the constraints and ties. This must outlive the map.
    [[nodiscard]] LinearMap bind(const Linearisation& jacobian) const;

private:
    /// The logarithm of what a few Krylov steps leave of a smooth error.
    [[nodiscard]] double trial(const Linearisation& jacobian, const at::Tensor& error,
                               int steps) const;
    void try_scaling(const BlockSource& source, const Linearisation& jacobian);

    const Operator* op_;
    const SharedDofs* shared_dofs_;
    bool definite_;
    std::vector<Block> blocks_;
    std::vector<Block> pressures_; ///< they act on the residual that the others leave
    std::optional<DiagonalScaling> scaling_;
};

} // namespace iganet
