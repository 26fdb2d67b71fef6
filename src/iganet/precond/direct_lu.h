#pragma once

#include "iganet/linear/block_tridiagonal_lu.h"
#include "iganet/precond/preconditioner.h"

namespace iganet {

/// Factors each Jacobian, which makes the Krylov method an iterative refinement.
class DirectLU final : public Preconditioner {
public:
    /// `rough` only gives the size of the entries.
    DirectLU(std::shared_ptr<const BlockTridiagonalLU> lu, PreconditionerPtr rough)
        : lu_(std::move(lu)), rough_(std::move(rough)) {}

    [[nodiscard]] std::string_view name() const override { return "direct"; }
    [[nodiscard]] LinearMap set_up(const Linearisation& jacobian) const override {
        return std::bind_front(&BlockTridiagonalLU::solve, lu_,
                               lu_->factor(jacobian, rough_->set_up(jacobian)));
    }
    [[nodiscard]] bool is_lagged() const override { return true; }
    [[nodiscard]] double step_cost() const override { return lu_->solve_cost(); }
    [[nodiscard]] double solve_cost(int steps) const override {
        return lu_->factor_cost() + steps * step_cost();
    }

private:
    std::shared_ptr<const BlockTridiagonalLU> lu_;
    PreconditionerPtr rough_;
};

} // namespace iganet
