#pragma once

#include <string_view>

#include "iganet/backend/tensor.h"

namespace iganet {

/// Why the solve of a case has ended. Tensors [case] hold these as bytes.
enum class StopReason : std::uint8_t {
    converged,          ///< the error estimate is within the tolerance
    estimated,          ///< there was no tolerance, and the error of the start is now known
    stagnated,          ///< rounding keeps the estimate above the tolerance
    max_krylov_steps,   ///< a linear solve ran out of steps
    max_newton_steps,   ///< Newton's method did
    line_search_failed, ///< no damped Newton step lowers the residual
    not_finite,         ///< a residual or a correction is infinite or NaN
    integration_failed  ///< explicit steps overflowed, or were too many
};

/// [case]: `reason` for as many cases as `like` has rows, on its device.
at::Tensor reasons_like(const at::Tensor& like, StopReason reason);
/// `reasons`, with `reason` in the `cases` [case] that are true.
at::Tensor with_reason(const at::Tensor& reasons, const at::Tensor& cases, StopReason reason);
/// [case], boolean.
at::Tensor has_reason(const at::Tensor& reasons, StopReason reason);

/// [case]: the reason that an estimate shows. `failure` stands for NaN.
at::Tensor reasons_for(const at::Tensor& estimates, double tolerance, StopReason failure);

/// Whether log_solve() is heard. If not, nothing need wait for the device.
bool logs_solves();
/// One line of the verbose log. The tensors are [case].
void log_solve(std::string_view what, const at::Tensor& reasons, const at::Tensor& steps,
               const at::Tensor& estimates);

} // namespace iganet
