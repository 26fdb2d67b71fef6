#pragma once

#include "iganet/solve/solver.h"

namespace iganet {

/// Estimates the error of the spline space itself, from a solve with each element halved.
class MeshError {
public:
    /// `solver` works in double precision, and must outlive this. Throws an InputError if the finer
    /// space passes a limit or the memory.
    MeshError(const Solver& solver, const CaseTable& typical, bool may_be_indefinite);

    /// [case]: the relative distance between the solutions in both spaces; NaN where one is not
    /// found. `start` is near the solution in the solver's space.
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& start) const;

private:
    [[nodiscard]] at::Tensor refined(const at::Tensor& coefficients) const;

    const Solver* coarse_;
    Solver fine_;
    Selection free_;
};

} // namespace iganet
