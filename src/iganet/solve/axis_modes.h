#pragma once

#include "iganet/operator/operator.h"

namespace iganet {

/// One of Operator::pieces(), with how it is in some reference cases.
struct SampledPiece : Operator::Piece {
    int index = 0;
    double mean = 0;
    /// [axis of space]: its mean logarithm at each Gauss point, less the overall mean; none on a
    /// side.
    std::vector<at::Tensor> logarithms;
};

/// Those on a side only if they have no derivative in space.
std::vector<SampledPiece> sample_pieces(const Operator& op, const Batch& batch,
                                        const at::Tensor& coefficients);

/// The eigenfunctions of the one-dimensional problem along an axis, on the host. Each matrix is
/// that of a weight whose integral is 1, so that a mean is the factor in front of a product of
/// them.
class AxisModes {
public:
    /// `component` is a symbol of kind `spline`.
    AxisModes(const Space& space, int patch, const Symbol& component, int axis,
              const std::vector<SampledPiece>& pieces);

    /// [function, mode], orthonormal in the mass matrix and within the constraints.
    [[nodiscard]] const at::Tensor& modes() const { return modes_; }
    /// The diagonal, in these modes, of this axis's factor of a piece.
    [[nodiscard]] at::Tensor spectrum(const Operator::Piece& piece) const;

private:
    [[nodiscard]] at::Tensor gram(int test_order, int trial_order) const;

    KnotVector knots_;
    Rule rule_;
    int axis_;
    bool is_pressure_;
    int top_ = 1;       ///< the highest derivative
    at::Tensor along_;  ///< the logarithm of its weight
    at::Tensor across_; ///< of the weight of all others
    at::Tensor modes_;
};

/// The products of the modes along all axes of space, first axis fastest. An ODE has one.
class SpatialModes {
public:
    SpatialModes(const Space& space, int patch, const Symbol& component,
                 const std::vector<SampledPiece>& pieces);

    /// From a residual to the modes, and from the modes to coefficients.
    [[nodiscard]] const ContractionSpec& products() const { return products_; }
    [[nodiscard]] std::int64_t size() const { return size_; }
    /// [piece, mode].
    [[nodiscard]] at::Tensor spectra(const std::vector<SampledPiece>& pieces) const;
    /// The same with a row for each of `total` pieces of the operator, zero for those not given.
    [[nodiscard]] at::Tensor spectra(const std::vector<SampledPiece>& pieces, int total) const;

private:
    std::vector<AxisModes> axes_;
    ContractionSpec products_;
    std::int64_t size_ = 1;
};

} // namespace iganet
