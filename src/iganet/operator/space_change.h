#pragma once

#include "iganet/operator/lift.h"
#include "iganet/operator/transfer.h"

namespace iganet {

/// Transfers solutions to another space on the same patches, exactly if the spaces are nested.
class SpaceChange {
public:
    SpaceChange(const Discretisation& from, const Discretisation& to);

    [[nodiscard]] at::Tensor operator()(const at::Tensor& coefficients) const;
    /// Takes residuals back.
    [[nodiscard]] at::Tensor transposed(const at::Tensor& residual) const;

    /// A correction in the new space, exactly within its constraints.
    [[nodiscard]] at::Tensor restricted(const at::Tensor& correction,
                                        const LinearConstraints& constraints) const;

    /// `changed`, with the Dirichlet data and the linear constraints of the new space, whose `lift`
    /// and `batch` these are.
    [[nodiscard]] at::Tensor admissible(const at::Tensor& changed, const Lift& lift,
                                        const Batch& batch) const;

private:
    /// Of a field on a group of patches.
    struct Change {
        Selection from;
        Selection to;
        BasisChange bases;
    };

    std::int64_t from_size_;
    std::int64_t to_size_;
    std::vector<Change> changes_;
    at::Tensor is_prescribed_; ///< [1, coefficient] of the new space
};

} // namespace iganet
