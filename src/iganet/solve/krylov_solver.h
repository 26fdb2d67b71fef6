#pragma once

#include "iganet/operator/quick_action.h"
#include "iganet/precond/preconditioner.h"
#include "iganet/solve/field_scales.h"

namespace iganet {

/// A Krylov method and a preconditioner for the Jacobians of a system. That is all that a training
/// step needs. Copies share everything.
struct KrylovSolver {
    SystemPtr system;
    KrylovMethod method;
    PreconditionerPtr preconditioner;
    std::optional<FieldScales> scales; ///< none for one field
    QuickAction action;                ///< none for the Operator's own

    [[nodiscard]] const Discretisation& discretisation() const { return system->discretisation(); }
    [[nodiscard]] KrylovSolver with(PreconditionerPtr other) const {
        return {system, method, std::move(other), scales, action};
    }

    /// What a fixed number of steps on one Newton system adds to the coefficients. It never waits
    /// for the device.
    [[nodiscard]] at::Tensor correction(const Batch& batch, const at::Tensor& coefficients,
                                        int steps) const;
    /// [case, coefficient], or [case, 1] for one field: see FieldScales::units().
    [[nodiscard]] at::Tensor units(const at::Tensor& coefficients) const;
};

} // namespace iganet
