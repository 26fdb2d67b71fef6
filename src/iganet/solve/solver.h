#pragma once

#include "iganet/ode/ensemble.h"
#include "iganet/operator/lift.h"
#include "iganet/precond/fast_diagonalisation.h"
#include "iganet/precond/reference_lu.h"
#include "iganet/solve/field_scales.h"

namespace iganet {

struct SolveResult {
    at::Tensor coefficients;
    /// [case]: the estimated relative L2 distance of these very coefficients to the Galerkin
    /// solution, in the field where it is largest. NaN where the iteration behind the estimate did
    /// not converge.
    at::Tensor error_estimate;
    /// [case]: the Krylov steps that changed the coefficients.
    at::Tensor iterations;
};

/// How one attempt at a solution goes about it.
struct Attempt {
    bool direct = false; ///< whether each Jacobian is factored
    int max_steps = 0;   ///< of one Krylov solve
    bool is_last = true; ///< whether to persist where it goes badly
};

/// Improves coefficients by preconditioned Krylov steps on their residual.
class Solver {
public:
    /// The preconditioner is fitted to the first few `typical` cases.
    /// `may_be_indefinite` comes from an CaseChecker. If `products` is reduced, a preconditioner in
    /// float32 multiplies in it.
    Solver(const Discretisation& discretisation, const CaseTable& typical, bool may_be_indefinite,
           Precision products = Precision::float64, Scaling scaling = Scaling::if_it_helps);

    Solver(const Solver&) = delete;
    Solver& operator=(const Solver&) = delete;
    ~Solver() = default;

    [[nodiscard]] const Discretisation& discretisation() const {
        return operator_.discretisation();
    }
    [[nodiscard]] const Lift& lift() const { return lift_; }
    [[nodiscard]] const Norm& norm() const;
    /// None for one field.
    [[nodiscard]] const std::optional<FieldScales>& field_scales() const;
    /// [case, coefficient], or [case, 1] for one field: see FieldScales::units().
    [[nodiscard]] at::Tensor units(const at::Tensor& coefficients) const;

    /// Where to start without a network. For a nonlinear problem the data are spread smoothly over
    /// the domain, since a jump at the boundary may leave a formula's domain; an ODE is integrated.
    [[nodiscard]] at::Tensor initial_guess(const Batch& batch) const;
    /// The data, roughly spread over the domain. It never waits for the device.
    [[nodiscard]] at::Tensor spread_data(const Batch& batch) const;
    [[nodiscard]] bool is_linear() const { return linear_; }
    /// Whether the Jacobian is symmetric and positive definite.
    [[nodiscard]] bool is_positive() const { return definite_ && operator_.is_symmetric(); }

    /// What a fixed number of steps adds to the coefficients. It never waits for the device.
    [[nodiscard]] at::Tensor correction(const Batch& batch, const at::Tensor& coefficients,
                                        int steps) const;

    /// Estimates the error of `start`, which must hold the Dirichlet data, and iterates until it is
    /// below `tolerance`. Cases that cannot get there come back with their larger estimate.
    [[nodiscard]] SolveResult solve(const Batch& batch, const at::Tensor& start,
                                    double tolerance) const;

    /// The same with each case's own Jacobian factored, if that is affordable; solve() does so for
    /// the cases that it finds too slow.
    [[nodiscard]] SolveResult solve_directly(const Batch& batch, const at::Tensor& start,
                                             double tolerance) const;

    /// That of the operator, with a residual that a floating pressure allows.
    [[nodiscard]] Linearisation linearise(const Batch& batch, const at::Tensor& coefficients) const;
    [[nodiscard]] const Operator& op() const { return operator_; }
    /// They take the place of fast diagonalisation, and may come from a solver on the same space.
    void use(const std::optional<References>& references);
    [[nodiscard]] const std::optional<References>& references() const { return references_; }
    [[nodiscard]] const BlockTridiagonalLU& slabs() const;
    /// The references if there are some, or else the next.
    [[nodiscard]] LinearMap preconditioner_at(const Linearisation& jacobian) const;
    [[nodiscard]] LinearMap diagonalisation_at(const Linearisation& jacobian) const;
    [[nodiscard]] LinearMap inverse_at(const Linearisation& jacobian) const;

private:
    [[nodiscard]] SolveResult solve_linear(const Batch& batch, const at::Tensor& start,
                                           double tolerance, const Attempt& how) const;
    [[nodiscard]] SolveResult attempt(const Batch& batch, const at::Tensor& start, double tolerance,
                                      const Attempt& how) const;
    /// Solves Problem::harmonic_extension().
    [[nodiscard]] const Solver& extension() const;

    Operator operator_;
    Lift lift_;
    Batch typical_;
    bool linear_;
    bool definite_;
    Precision products_;
    Scaling scaling_;
    std::optional<References> references_;
    // These are made when first needed: training needs no norm, and not every solver that it has.
    mutable std::shared_ptr<const Solver> extension_;
    mutable std::optional<Ensemble> ensemble_;
    mutable std::optional<FastDiagonalisation> preconditioner_;
    mutable std::optional<FieldScales> field_sizes_;
    mutable std::optional<Norm> norm_;
    mutable std::optional<BlockTridiagonalLU> slabs_;
};

} // namespace iganet
