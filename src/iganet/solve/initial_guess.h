#pragma once

#include "iganet/ode/ensemble.h"
#include "iganet/operator/discrete_system.h"

namespace iganet {

class Solver;

/// Extends the Dirichlet and initial data smoothly into the domain.
class HarmonicLifting {
public:
    /// `solver_for` gets the system of Problem::harmonic_extension(), unless all data are zero.
    HarmonicLifting(SystemPtr system, const std::function<Solver(const SystemPtr&)>& solver_for);

    /// By a fixed number of Krylov steps. It never waits for the device.
    [[nodiscard]] at::Tensor after_steps(const Batch& batch, int steps) const;
    [[nodiscard]] at::Tensor to_tolerance(const Batch& batch, double tolerance) const;

    /// Null if all data are zero.
    [[nodiscard]] const Solver* solver() const { return solver_.get(); }

private:
    SystemPtr system_;
    std::shared_ptr<const Solver> solver_;
};

/// Where to start without a network.
class InitialGuess {
public:
    using Start = std::function<at::Tensor(const Batch&)>;

    /// The bare data, which will do for a linear system.
    explicit InitialGuess(SystemPtr system) : system_(std::move(system)) {}

    /// For a nonlinear one, where a jump at the boundary may leave a formula's domain: a smooth
    /// `start`. An ODE is integrated by explicit steps where it can be.
    InitialGuess(SystemPtr system, Start start);

    [[nodiscard]] at::Tensor operator()(const Batch& batch) const;

private:
    SystemPtr system_;
    Start start_;
    std::optional<Ensemble> integrator_;
};

} // namespace iganet
