#pragma once

#include "iganet/solve/newton.h"

/// Ways to come near a solution where Newton's method alone does not. Both start the `active` cases
/// from `guess`, and end as Newton::approach() does. A case that fails keeps its reason.
namespace iganet {

/// Load stepping: follows the solutions of R(c) = (1 - s) R(b) as s rises from 0 to 1, and the
/// Dirichlet data with it from those of b. That is a uniform state at rest, and else the guess.
/// Each case has its own steps in s, which grow as long as they end in a stable equilibrium.
SolveResult by_homotopy(Newton& newton, SolveResult state, at::Tensor active,
                        const at::Tensor& guess);

/// Takes ever longer steps of M dc/dt = -R(c), with the lumped mass M and the linearly implicit
/// Euler method, so it needs no regular Jacobian on the way. Only for steady problems.
SolveResult by_pseudo_time(Newton& newton, SolveResult state, at::Tensor active,
                           const at::Tensor& guess);

} // namespace iganet
