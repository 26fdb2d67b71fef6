#pragma once

#include "iganet/linear/krylov.h"

/// Stopping criteria on the preconditioned residual. The error may be larger than that by the
/// `amplification` [case, 1], which until_probe_is_found() measures. `active` is [case].
namespace iganet {

/// Beyond this, rounding would hide an error.
inline constexpr double max_amplification = 1e10;

/// For a step of an inexact Newton method: about two digits. Far from the solution no amplification
/// is needed; the criterion then grows stricter with the steps that it has taken.
StoppingCriterion until_forcing_term(int max_steps, const at::Tensor& active,
                                     const at::Tensor& amplification = {});

/// Until the correction to `coefficients` is known well enough to be an error estimate and, if
/// that error is above the tolerance, until it brings the error below.
StoppingCriterion until_error_is_known(int max_steps, const at::Tensor& active,
                                       const at::Tensor& amplification,
                                       const at::Tensor& coefficients, double tolerance);

/// For a system whose solution is `probe`, with entries near 1: until each has three digits. The
/// largest ratio of the error to the preconditioned residual on the way goes to `amplification`,
/// which is NaN past max_amplification.
StoppingCriterion until_probe_is_found(int max_steps, const at::Tensor& active,
                                       const at::Tensor& probe, at::Tensor& amplification);

} // namespace iganet
