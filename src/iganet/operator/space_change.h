#pragma once

#include "iganet/operator/lift.h"
#include "iganet/operator/transfer.h"

namespace iganet {

/// Transfers solutions to another space on the same patches, exactly if the spaces are nested.
class SpaceChange {
public:
    SpaceChange(Discretisation from, Discretisation to);

    [[nodiscard]] at::Tensor operator()(const at::Tensor& coefficients) const;
    /// `changed`, with the Dirichlet data and the linear constraints of the new space, whose `lift`
    /// and `batch` these are.
    [[nodiscard]] at::Tensor admissible(const at::Tensor& changed, const Lift& lift,
                                        const Batch& batch) const;

private:
    Discretisation from_;
    Discretisation to_;
    std::vector<std::vector<BasisChange>> changes_; ///< [patch][field]
    Selection free_;
};

} // namespace iganet
