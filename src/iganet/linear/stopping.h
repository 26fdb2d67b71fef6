#pragma once

#include "iganet/linear/krylov.h"

/// Stopping criteria on the preconditioned residual. That understates the error by up to the
/// condition number, so each criterion grows stricter with the steps that it has taken.
namespace iganet {

/// For a step of an inexact Newton method: about two digits, in the `active` cases [case].
StoppingCriterion until_forcing_term(int max_steps, const at::Tensor& active);

/// Until the correction to `coefficients` is known well enough to be an error estimate and, if
/// that error is above the tolerance, until it brings the error below.
StoppingCriterion until_error_is_known(int max_steps, const at::Tensor& active,
                                       const at::Tensor& coefficients, double tolerance,
                                       KrylovMethod method);

} // namespace iganet
