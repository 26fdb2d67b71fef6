#pragma once

#include "iganet/linear/krylov.h"
#include "iganet/operator/discrete_system.h"

namespace iganet {

/// A direct solver. Ordered by a level structure, the Jacobian is block tridiagonal. Its blocks are
/// found by probing the operator's action, and eliminated densely.
class BlockTridiagonalLU {
public:
    /// [case, row, column] of one level's columns.
    struct Blocks {
        at::Tensor above;
        at::Tensor own;
        at::Tensor below;
    };
    /// Here `own` is the inverse of each pivot, and `below` has been divided by that.
    using Factors = std::vector<Blocks>;

    explicit BlockTridiagonalLU(SystemPtr system);

    [[nodiscard]] const DiscreteSystem& system() const { return *system_; }

    /// Whose factors memory can hold; 0 if even one would take too long.
    [[nodiscard]] std::int64_t cases_that_fit() const;
    /// Those worth factoring together.
    [[nodiscard]] std::int64_t cases_at_once() const;
    /// All roughly, in Krylov steps with fast diagonalisation.
    [[nodiscard]] double factor_cost() const;
    [[nodiscard]] double solve_cost() const;

    /// `rough_inverse` only gives the size of the entries.
    [[nodiscard]] Factors factor(const Linearisation& jacobian,
                                 const LinearMap& rough_inverse) const;
    /// Each case of the factors takes equally many rows of `residual`, in order. The results keep
    /// the constraints.
    [[nodiscard]] at::Tensor solve(const Factors& factors, const at::Tensor& residual) const;

private:
    [[nodiscard]] double bytes_per_case() const;
    /// The part of a residual that is tested.
    [[nodiscard]] at::Tensor tested(const at::Tensor& residual) const;
    /// The Jacobian, with the constraints as the rows that are not tested.
    [[nodiscard]] at::Tensor square_action(const Linearisation& jacobian, const at::Tensor& sizes,
                                           const at::Tensor& x) const;
    [[nodiscard]] std::vector<Blocks> assemble(const Linearisation& jacobian,
                                               const at::Tensor& sizes) const;

    SystemPtr system_;
    std::vector<at::Tensor> levels_; ///< the positions in each
    std::int64_t width_ = 0;         ///< of the largest
    at::Tensor free_;                ///< [1, coefficient]: 1 or 0
    at::Tensor tested_;              ///< likewise
    at::Tensor pinned_; ///< likewise: at each time, one DOF of a pressure with a null space
};

} // namespace iganet
