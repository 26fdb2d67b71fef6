#pragma once

#include "iganet/backend/backend.h"
#include "iganet/operator/selection.h"
#include "iganet/physics/problem.h"

namespace iganet {

/// The homogeneous control points of all patches: columns of the case, or else numbers and a kernel
/// for those that are formulas.
class ControlNet {
public:
    ControlNet(const Problem& problem, const Backend& backend, at::ScalarType type);

    /// Batch::points.
    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const;

    /// The columns of one patch among those.
    [[nodiscard]] Selection::Run of_patch(int patch) const {
        return {starts_[patch], starts_[patch + 1] - starts_[patch]};
    }

private:
    std::vector<std::int64_t> starts_;
    std::optional<std::int64_t> first_column_;
    at::Tensor numbers_;
    GridKernel formulas_; ///< each distinct one once
    Selection sources_;
    Selection targets_;
};

} // namespace iganet
