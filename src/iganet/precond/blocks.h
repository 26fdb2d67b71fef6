#pragma once

#include "iganet/precond/modes.h"

/// The blocks of a FastDiagonalisation.
namespace iganet {

/// Adds the inverse of a block times a residual to `result`, which may still be undefined.
using BlockInverse = std::function<void(const at::Tensor& residual, at::Tensor& result)>;

/// Fits a block to the Linearisation::means of some cases. Unless `definite`, eigenvalues are
/// bounded away from zero.
using Block = std::function<BlockInverse(const at::Tensor& means, bool definite)>;

/// What blocks are made from.
struct BlockSource {
    const Operator* op;

    Precision precision;
    std::vector<SampledTerm> terms;
    bool is_scalable; ///< as for multipatch_modes()
    /// In place of the operator's own: a subspace with the same coefficients.
    std::optional<Discretisation> subspace;

    /// Those whose test and trial functions are both among `components`.
    [[nodiscard]] std::vector<SampledTerm> among(const std::vector<Symbol>& components) const;
    [[nodiscard]] std::unique_ptr<Modes> modes(const Symbol& component,
                                               const std::vector<SampledTerm>& own) const;
    /// [1, Operator::terms()]: zero for those not `chosen`.
    [[nodiscard]] at::Tensor typical_means(const std::vector<SampledTerm>& chosen) const;
    [[nodiscard]] const Discretisation& discretisation() const {
        return subspace ? *subspace : op->discretisation();
    }
};

/// Here and below, a component is a symbol of kind `spline` without derivatives.
inline Symbol component_of(Symbol spline) {
    spline.orders = {};
    return spline;
}

/// One component of a steady problem: diagonal in the modes.
Block steady_block(const BlockSource& source, const Symbol& component);

/// Components with the same modes in space. For each mode, one band matrix couples them at all
/// times.
Block transient_block(const BlockSource& source, const std::vector<Symbol>& components);

/// The pressure Schur complement, approximated mode by mode as S = M L / A, with the pressure's
/// mass M and Laplacian L and the velocity's diagonal block A. That is M / viscosity for Stokes
/// flow, and the Cahouet-Chabard preconditioner with inertia.
Block pressure_block(const BlockSource& source, const Symbol& pressure);

} // namespace iganet
