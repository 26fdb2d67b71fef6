#pragma once

#include "iganet/backend/contraction.h"
#include "iganet/space/space.h"

namespace iganet {

/// The upwinded (Petrov-Galerkin) matrices along the axis of time, on the host. The first function
/// is not tested, and not free either: its coefficient is an initial value, or extrapolated from
/// the next ones.
class TimeBasis {
public:
    TimeBasis(const Space& space, int field);

    [[nodiscard]] int degree() const { return knots_.degree(); }
    /// The functions after the first.
    [[nodiscard]] int size() const { return knots_.size() - 1; }
    /// [degree + 1]: the first coefficient from the next ones; undefined if it is prescribed.
    [[nodiscard]] const at::Tensor& extrapolation() const { return extrapolation_; }

    /// [row i, weight l, column j]: the integral of (N_i + tau N_i') N_l N_j^(order), with tau from
    /// Space::upwinding(). Both l and j count from `degree` before the row.
    [[nodiscard]] at::Tensor weighted_bands(int order) const;
    /// [row, column], with the weight 1.
    [[nodiscard]] at::Tensor matrix(int order) const;

private:
    KnotVector knots_;
    Rule rule_;
    Upwinding upwinding_;
    at::Tensor extrapolation_;
};

} // namespace iganet
