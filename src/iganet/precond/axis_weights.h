#pragma once

#include "iganet/operator/operator.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {

/// One of Operator::terms(), with its coefficient sampled in some reference cases.
struct SampledTerm : Operator::SeparableTerm {
    int index = 0;
    double mean = 0;

    /// [axis of space]: its mean logarithm at each Gauss point, less the overall mean, as the row
    /// `row` of an array that other terms share; none on a side.
    std::shared_ptr<const std::vector<at::Tensor>> logarithms;
    int row = 0;
};

/// Those on a side only if they have no derivative in space.
std::vector<SampledTerm> sample_terms(const Operator& op, const Linearisation& jacobian);

/// The univariate matrices along an axis of a patch, on the host:
///     A_ij = integral of w N_i^(a) N_j^(b),  with a weight w whose integral is 1.
/// A separable term is approximated by its mean times the Kronecker product of such matrices.
class AxisWeights {
public:
    /// What patches of one kind share.
    struct Tables {
        Tables(KnotVector axis, Rule points);

        KnotVector knots;
        Rule rule;
        std::array<BandMatrix, 3> values; ///< [derivative]
    };

    /// The weights are fitted to `terms`, which are those of the patch.
    AxisWeights(std::shared_ptr<const Tables> tables, int axis,
                const std::vector<const SampledTerm*>& terms);

    [[nodiscard]] const KnotVector& knots() const { return tables_->knots; }
    [[nodiscard]] double length() const { return knots().high() - knots().low(); }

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

    /// The same with constant weights.
    [[nodiscard]] AxisWeights unweighted() const;

    /// This axis's Kronecker factor of a separable term.
    [[nodiscard]] at::Tensor factor(const Operator::SeparableTerm& term) const;

    /// That factor in the basis of some contiguous `columns`: all of it, or its diagonal.
    [[nodiscard]] std::vector<double> factor_in(const Operator::SeparableTerm& term,
                                                const at::Tensor& columns,
                                                bool only_diagonal) const;

    /// [function]: the diagonal of that factor.
    [[nodiscard]] std::vector<double> diagonal(const Operator::SeparableTerm& term) const;

    /// [function]: the integral of each with the weight of that factor.
    [[nodiscard]] std::vector<double> moments(const Operator::SeparableTerm& term) const;

    /// Gives all axes of a class the mean of their weights, which define their common modes.
    static void share(const AxisClass& axes, std::vector<std::vector<AxisWeights>>& weights);

private:
    /// The end that a term on a side across this axis lies at.
    [[nodiscard]] std::optional<int> end_of(const Operator::SeparableTerm& term) const;

    /// At the Gauss points, for a pair of derivatives of this order.
    [[nodiscard]] std::vector<double> density(int order) const;

    [[nodiscard]] at::Tensor gram(int test_order, int trial_order) const;

    std::shared_ptr<const Tables> tables_;
    int axis_;
    int top_ = 1;                ///< the highest derivative
    std::vector<double> along_;  ///< its weight at the Gauss points, where they sum to 1
    std::vector<double> across_; ///< that of all others
    double stiffness_factor_ = 1;
    std::array<double, 2> robin_coefficients_{};
};

/// [patch][axis of space].
std::vector<std::vector<AxisWeights>> weights_of_patches(const Discretisation& discretisation,
                                                         int field,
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
std::vector<double> outer_product(const std::vector<std::vector<double>>& factors);

} // namespace iganet
