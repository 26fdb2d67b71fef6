#pragma once

#include "iganet/operator/operator.h"

namespace iganet {

/// One of Operator::terms(), with its coefficient sampled in some reference cases.
struct SampledTerm : Operator::SeparableTerm {
    int index = 0;
    double mean = 0;
    /// [axis of space]: its mean logarithm at each Gauss point, less the overall mean; none on a
    /// side.
    std::vector<at::Tensor> logarithms;
};

/// Those on a side only if they have no derivative in space.
std::vector<SampledTerm> sample_terms(const Operator& op, const Linearisation& jacobian);

/// The univariate matrices along an axis of a patch, on the host:
///     A_ij = integral of w N_i^(a) N_j^(b),  with a weight w whose integral is 1.
/// A separable term is approximated by its mean times the Kronecker product of such matrices.
class AxisWeights {
public:
    /// The weights are fitted to those of `terms` that lie on the patch.
    AxisWeights(const Space& space, int patch, int field, int axis,
                const std::vector<SampledTerm>& terms);

    [[nodiscard]] double length() const { return knots_.high() - knots_.low(); }
    /// The factor of stiffness() in the typical case, on an axis of length 1.
    [[nodiscard]] double stiffness_factor() const {
        return std::abs(stiffness_factor_) / (length() * length());
    }
    [[nodiscard]] at::Tensor mass() const { return gram(0, 0); }
    /// Of the highest derivative.
    [[nodiscard]] at::Tensor stiffness() const { return gram(top_, top_); }
    /// [low, high]: the Robin coefficient of each end, in proportion to stiffness().
    [[nodiscard]] const std::array<double, 2>& robin_coefficients() const {
        return robin_coefficients_;
    }
    /// This axis's Kronecker factor of a separable term.
    [[nodiscard]] at::Tensor factor(const Operator::SeparableTerm& term) const;
    /// [function]: the integral of each with the weight of that factor.
    [[nodiscard]] at::Tensor moments(const Operator::SeparableTerm& term) const;

    /// Gives all axes of a class the mean of their weights, which define their common modes.
    static void share(const AxisClass& axes, std::vector<std::vector<AxisWeights>>& weights);

private:
    /// At the Gauss points, for a pair of derivatives of this order.
    [[nodiscard]] std::vector<double> density(int order) const;
    [[nodiscard]] at::Tensor gram(int test_order, int trial_order) const;

    KnotVector knots_;
    Rule rule_;
    int axis_;
    int top_ = 1;       ///< the highest derivative
    at::Tensor along_;  ///< the logarithm of its weight
    at::Tensor across_; ///< of the weight of all others
    double stiffness_factor_ = 1;
    std::array<double, 2> robin_coefficients_{};
};

/// [patch][axis of space].
std::vector<std::vector<AxisWeights>> weights_of_patches(const Space& space, int field,
                                                         const std::vector<SampledTerm>& terms);

/// [function, mode]: solves the generalised eigenproblem K u = lambda M u in the span of the
/// columns of `space` (Rayleigh-Ritz). The modes are M-orthonormal, the lowest first.
at::Tensor eigenfunctions(const at::Tensor& stiffness, const at::Tensor& mass,
                          const at::Tensor& space);

/// The diagonal of a matrix in the basis of some columns.
inline at::Tensor diagonal_in(const at::Tensor& columns, const at::Tensor& matrix) {
    return (columns * matrix.mm(columns)).sum(0);
}

/// The Kronecker product of a vector for each axis, the first fastest.
at::Tensor outer_product(const std::vector<at::Tensor>& factors);

} // namespace iganet
