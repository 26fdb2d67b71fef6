#pragma once

#include "iganet/operator/transfer.h"
#include "iganet/space/space.h"

namespace iganet {

/// The basis under a U-Net: on a single patch the finest of the fields in space, or for an ODE that
/// in time. Several patches share one grid with room for the coefficients of each.
TensorBasis network_grid(const Problem& problem, const Space& space);

/// Between splines [case, patch * channel * function] and images [case, patch, channel, point].
class GridMap {
public:
    /// Axes of `bases` [patch] past those of the grid count as channels.
    GridMap(std::vector<TensorBasis> bases, const TensorBasis& grid,
            const at::TensorOptions& options);

    [[nodiscard]] std::int64_t functions() const;
    [[nodiscard]] at::Tensor to_images(const at::Tensor& splines) const;
    [[nodiscard]] at::Tensor to_splines(const at::Tensor& images) const;
    /// The transpose of to_splines().
    [[nodiscard]] at::Tensor backward(const at::Tensor& gradient) const;

private:
    [[nodiscard]] at::Tensor by_patch(const at::Tensor& splines, bool transposed) const;

    std::int64_t points_;
    std::vector<std::int64_t> sizes_;
    std::vector<BasisChange> to_grid_;
    std::vector<BasisChange> from_grid_;
};

} // namespace iganet
