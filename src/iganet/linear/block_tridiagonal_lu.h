#pragma once

#include "iganet/linear/krylov.h"
#include "iganet/operator/lift.h"
#include "iganet/operator/operator.h"

namespace iganet {

/// The inverse of the Jacobian itself, for the cases that fast diagonalisation cannot precondition.
/// Cut into slabs, the matrix is block tridiagonal; its blocks are read off the
/// operator's action and eliminated densely.
class BlockTridiagonalLU {
public:
    /// [case, row, column] of one slab's columns.
    struct Blocks {
        at::Tensor above;
        at::Tensor own;
        at::Tensor below;
    };
    /// Here `own` is the inverse of each pivot, and `below` has been divided by that.
    using Factors = std::vector<Blocks>;

    /// `op` and `ties` must outlive the solver.
    BlockTridiagonalLU(const Operator& op, const LinearConstraints& linear_constraints);

    [[nodiscard]] const Operator& op() const { return *op_; }
    [[nodiscard]] const LinearConstraints& linear_constraints() const {
        return *linear_constraints_;
    }

    /// Whose factors memory can hold; 0 if even one would take too long.
    [[nodiscard]] std::int64_t cases_that_fit() const;
    /// Those worth factoring together.
    [[nodiscard]] std::int64_t cases_at_once() const;
    /// All roughly, in Krylov steps with fast diagonalisation.
    [[nodiscard]] double factor_cost() const;
    [[nodiscard]] double solve_cost() const;
    /// With References, of which finding the nearest is one more step.
    [[nodiscard]] double cost_of_steps(int steps) const { return (steps + 1) * solve_cost(); }

    /// `rough_inverse` only gives the size of the entries.
    [[nodiscard]] Factors factor(const Linearisation& jacobian,
                                 const LinearMap& rough_inverse) const;
    /// Each case of the factors takes equally many rows of `residual`, in order. The results keep
    /// the constraints and ties.
    [[nodiscard]] at::Tensor solve(const Factors& factors, const at::Tensor& residual) const;

private:
    [[nodiscard]] double bytes_per_case() const;
    /// The part of a residual that is tested.
    [[nodiscard]] at::Tensor tested(const at::Tensor& residual) const;
    /// The Jacobian, with constraints and ties as the rows that are not tested.
    [[nodiscard]] at::Tensor square_action(const Linearisation& jacobian, const at::Tensor& sizes,
                                           const at::Tensor& x) const;
    [[nodiscard]] std::vector<Blocks> assemble(const Linearisation& jacobian,
                                               const at::Tensor& sizes) const;

    const Operator* op_;
    const LinearConstraints* linear_constraints_;
    std::vector<at::Tensor> levels_; ///< the positions in each
    std::int64_t width_ = 0;         ///< of the largest
    at::Tensor free_;                ///< [1, coefficient]: 1 or 0
    at::Tensor tested_;              ///< likewise
    at::Tensor pinned_; ///< likewise: one coefficient of a floating pressure at each time
};

} // namespace iganet
