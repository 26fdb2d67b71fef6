#pragma once

#include "iganet/solve/solver.h"

namespace iganet {

/// Cases that were solved before the run.
struct KnownCases {
    std::string origin;    ///< for messages
    at::Tensor parameters; ///< [case, column], on the host like the rest
    at::Tensor solutions;  ///< [case, coefficient]
    at::Tensor errors;     ///< [case]: as their source states them
};

/// Throws an InputError, which starts with their origin, unless they solve the equations of
/// `solver` about as well as they claim. It solves a few of them again: those with the largest
/// residuals.
void require_solutions(const KnownCases& cases, const Solver& solver);

} // namespace iganet
