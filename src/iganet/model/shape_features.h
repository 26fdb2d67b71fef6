#pragma once

#include "iganet/model/grid_map.h"
#include "iganet/model/state.h"
#include "iganet/operator/discretisation.h"

namespace iganet {

/// What a network sees of a shape: the metric, which no shift or turn changes, as a mean under each
/// function of the mesh. Where the problem is not isotropic, also the directions and the position.
class ShapeFeatures {
public:
    ShapeFeatures(const Discretisation& discretisation, const TensorBasis& grid);

    [[nodiscard]] std::int64_t channels() const { return fitted_.size(1); }
    /// Sets the centre and the spread of each channel from some cases.
    void fit(const Batch& batch);
    /// [case, patch, channel, point].
    [[nodiscard]] at::Tensor operator()(const Batch& batch) const;
    [[nodiscard]] State state() const { return {{"metric", fitted_}}; }

private:
    [[nodiscard]] at::Tensor unscaled(const Batch& batch) const;

    Discretisation discretisation_;
    GridMap map_;
    RegionValues integrals_; ///< on each patch, the logarithms of the lengths come first
    at::Tensor volumes_;     ///< the integral of the function that each is tested with
    at::Tensor fitted_;      ///< [centre and spread, channel, 1]
    int positions_ = 0;      ///< the last channels
};

} // namespace iganet
