#pragma once

#include "iganet/operator/space_change.h"
#include "iganet/physics/functions_of_space.h"
#include "iganet/solve/solver.h"

namespace iganet {

/// Estimates the discretisation error, from a solve with each element halved.
class MeshError {
public:
    /// `solver` works in double precision. Throws an InputError if the finer space passes a limit
    /// or the memory. `formulas` are interpolated afresh there.
    MeshError(Solver solver, const CaseTable& typical, FunctionFormulas formulas = {});

    /// [case]: the relative distance between the solutions in both spaces; NaN where one is not
    /// found. `start` is near the solution in the solver's space.
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& start) const;

private:
    [[nodiscard]] Solver make_fine_solver(const CaseTable& typical) const;

    Solver coarse_;
    FunctionFormulas formulas_;
    Solver fine_;
    SpaceChange change_;
};

} // namespace iganet
