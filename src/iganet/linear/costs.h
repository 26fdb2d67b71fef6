#pragma once

#include "iganet/operator/discrete_system.h"
#include "iganet/space/factorisation_size.h"

/// A model of what the methods cost for one case. It times nothing, so that a choice is the same in
/// every run with as many threads. Its unit is a Krylov step with fast diagonalisation.
namespace iganet {

class CostModel {
public:
    /// For so many solves, which share the overhead of a step as far as they are one batch.
    explicit CostModel(const DiscreteSystem& system, double solves = HUGE_VAL);

    /// The share of a step that the Operator's action takes.
    [[nodiscard]] double action() const { return action_seconds_ / step_seconds_; }

    [[nodiscard]] double sparse_product(const FactorisationSize& size) const;

    /// Also in a coarse space, which still takes all quadrature points.
    [[nodiscard]] double assembly(const FactorisationSize& size) const;

    /// These three are MUMPS's. The analysis is done once.
    [[nodiscard]] double analysis(const FactorisationSize& size) const;
    [[nodiscard]] double factorisation(const FactorisationSize& size) const;
    [[nodiscard]] double solve(const FactorisationSize& size) const;

    /// The steps of one Krylov solve that cost so much. GCR's grow dearer as they go.
    [[nodiscard]] double steps_for(double cost, double step_cost) const;

    [[nodiscard]] static double matrix_bytes(const FactorisationSize& size);

    /// On the host, for the matrix and its factors.
    [[nodiscard]] double bytes(const FactorisationSize& size) const;

    /// Roughly what a step takes on the device.
    [[nodiscard]] double step_seconds() const { return step_seconds_; }

private:
    double action_seconds_ = 0;
    double step_seconds_ = 0;
    double direction_seconds_ = 0;   ///< of a step, for each one before it
    double contraction_seconds_ = 0; ///< of an assembly, at the quadrature points
    double triangles_;               ///< the share of a matrix that is factored
};

} // namespace iganet
