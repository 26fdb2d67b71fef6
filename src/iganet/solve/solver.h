#pragma once

#include "iganet/operator/integrals.h"
#include "iganet/operator/lift.h"
#include "iganet/solve/fast_diagonalisation.h"

namespace iganet {

struct Answers {
    at::Tensor coefficients;
    /// [case]: the estimated relative L2 distance of these very coefficients to the Galerkin
    /// solution. NaN where the iteration behind the estimate did not converge.
    at::Tensor error_estimate;
    /// [case]: the Krylov steps that changed the coefficients.
    at::Tensor iterations;
};

/// Improves coefficients by preconditioned Krylov steps on their residual.
class Solver {
public:
    /// The preconditioner is fitted to the first few `typical` cases.
    /// `may_be_indefinite` comes from an Inspector. If `products` is reduced, a preconditioner in
    /// float32 multiplies in it.
    Solver(const Discretisation& discretisation, const CaseTable& typical, bool may_be_indefinite,
           Precision products = Precision::float64);

    [[nodiscard]] const Discretisation& discretisation() const {
        return operator_.discretisation();
    }
    [[nodiscard]] const Lift& lift() const { return lift_; }
    [[nodiscard]] const Norm& norm() const;
    /// Where to start without a network. For a nonlinear problem the Dirichlet data are spread
    /// smoothly over the domain, since a jump at the boundary may leave a formula's domain.
    [[nodiscard]] at::Tensor first_guess(const Batch& batch) const;
    [[nodiscard]] bool is_linear() const { return !extension_; }
    /// Whether the Jacobian is symmetric and positive definite.
    [[nodiscard]] bool is_positive() const { return definite_ && operator_.is_symmetric(); }

    /// What a fixed number of steps adds to the coefficients. It never waits for the device.
    [[nodiscard]] at::Tensor correction(const Batch& batch, const at::Tensor& coefficients,
                                        int steps) const;

    /// Estimates the error of `start`, which must hold the Dirichlet data, and iterates until it is
    /// below `tolerance`. Cases that cannot get there come back with their larger estimate.
    [[nodiscard]] Answers solve(const Batch& batch, const at::Tensor& start,
                                double tolerance) const;

    /// The parts of Newton's method.
    [[nodiscard]] const Operator& op() const { return operator_; }
    [[nodiscard]] LinearMap preconditioner_at(const Linearisation& jacobian) const {
        return preconditioner().bind(jacobian, definite_);
    }
    /// The negative of the correction in the `active` cases, to a few digits.
    [[nodiscard]] KrylovResult rough_step(const Linearisation& jacobian,
                                          const at::Tensor& active) const;

private:
    /// Solves for the negative of the correction.
    [[nodiscard]] KrylovResult krylov(const Linearisation& jacobian, const StopRule& stop) const;
    [[nodiscard]] const FastDiagonalisation& preconditioner() const;

    Operator operator_;
    Lift lift_;
    Batch typical_;
    std::shared_ptr<const Solver> extension_; ///< of the Dirichlet data; only if nonlinear
    bool definite_;
    Precision products_;
    // Both are made when first needed: training needs no norm, and not every solver that it has.
    mutable std::optional<FastDiagonalisation> preconditioner_;
    mutable std::optional<Norm> norm_;
};

} // namespace iganet
