#pragma once

#include "iganet/mesh/remesh.h"
#include "iganet/solve/mesh_error.h"

namespace iganet {

/// Tells where along which axis a mesh lacks knots. Its measure is the hierarchical surplus: the
/// part of the solution with halved elements that is lost if one axis alone goes back to the mesh.
/// Unlike the error, that is local.
class RefinementIndicator {
public:
    /// [element], class after class of axes.
    using Shares = std::vector<double>;

    /// `classes` must outlive it.
    RefinementIndicator(const Discretisation& own, const Discretisation& finer,
                        const AxisClasses& classes);

    /// [class]: its first element among the Shares; and then their number.
    [[nodiscard]] const std::vector<int>& starts() const { return starts_; }

    /// [field], for one case: of the surplus's energy and of its square, half each. They add up
    /// to 1.
    [[nodiscard]] std::vector<Shares> of_fields(const Solver& finer, const Batch& one,
                                                const at::Tensor& coefficients) const;
    /// [quantity]: by how much the surplus changes it, in its units.
    [[nodiscard]] std::vector<Shares> of_quantities(const QuantitySet& finer, const Batch& one,
                                                    const at::Tensor& coefficients) const;

private:
    struct Axis {
        /// For each group and field: its coefficients, and the way to the mesh and back.
        std::vector<std::tuple<Selection, BasisChange, BasisChange>> changes;
        at::Tensor element_of; ///< [coefficient], on the host
    };

    [[nodiscard]] at::Tensor surplus(const Axis& axis, const at::Tensor& coefficients) const;

    Discretisation finer_;
    std::vector<int> starts_;
    std::vector<Axis> axes_;
    at::Tensor field_of_; ///< [coefficient], on the host
    at::Tensor volumes_;  ///< [coefficient], on the host: parametric
};

} // namespace iganet
