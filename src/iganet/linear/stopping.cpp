#include "iganet/linear/stopping.h"

#include <cmath>

namespace iganet {
namespace {

/// The relative residual that a Newton step aims at.
constexpr double forcing_term = 1e-2;

/// The share of a correction that its own error may have, for it to be an error estimate.
constexpr double estimate_share = 3e-2;

/// Without an amplification, that after k steps is taken as 1 + k / this.
constexpr double steps_per_amplification = 4;

/// The share of the tolerance that a correction's own error may use.
constexpr double tolerance_share = 0.5;

/// A residual that has fallen by this factor is rounding. It leaves room for the amplification.
constexpr double rounding_reduction = 1e-14;

/// The largest error of an entry of a probe. A mode that has less than this in the probe may go
/// unnoticed.
constexpr double probe_tolerance = 1e-3;

/// [case, 1], from the step, the present and the initial residual norm, and the solution so far.
using NeedsMore =
    std::function<at::Tensor(int, const at::Tensor&, const at::Tensor&, const at::Tensor&)>;

StoppingCriterion criterion(int max_steps, const at::Tensor& active, const NeedsMore& needs_more) {
    return {max_steps, [=, initial = at::Tensor()](int step, const at::Tensor& residual,
                                                   const at::Tensor& x) mutable {
                const at::Tensor left = length(residual);
                if (step == 0) {
                    initial = left;
                    return active.unsqueeze(1) & (left > 0);
                }
                return needs_more(step, left, initial, x) & (left > rounding_reduction * initial);
            }};
}

} // namespace

StoppingCriterion until_forcing_term(int max_steps, const at::Tensor& active,
                                     const at::Tensor& amplification) {
    return criterion(
        max_steps, active,
        [=](int step, const at::Tensor& left, const at::Tensor& initial, const at::Tensor& x) {
            return amplification.defined() ? (left * amplification > estimate_share * length(x)) |
                                                 (left > forcing_term * initial)
                                           : left * (1 + step / steps_per_amplification) >
                                                 forcing_term * initial.minimum(length(x));
        });
}

StoppingCriterion until_error_is_known(int max_steps, const at::Tensor& active,
                                       const at::Tensor& amplification,
                                       const at::Tensor& coefficients, double tolerance) {
    return criterion(max_steps, active,
                     [=](int, const at::Tensor& left, const at::Tensor&, const at::Tensor& x) {
                         const at::Tensor bound = left * amplification;
                         const at::Tensor change = length(x);
                         at::Tensor unsure = bound > estimate_share * change;
                         if (std::isfinite(tolerance)) {
                             const at::Tensor allowed = tolerance * length(coefficients - x);
                             unsure |= (change > allowed) & (bound > tolerance_share * allowed);
                         }
                         return unsure;
                     });
}

StoppingCriterion until_probe_is_found(int max_steps, const at::Tensor& active,
                                       const at::Tensor& probe, at::Tensor& amplification) {
    amplification = at::zeros({active.size(0), 1}, probe.options());
    return {max_steps,
            [=, largest = amplification](int, const at::Tensor& residual, const at::Tensor& x) {
                const at::Tensor error = probe - x;
                const at::Tensor is_open =
                    active.unsqueeze(1) &
                    (error.abs().amax(1, true) <= probe_tolerance).logical_not();
                const at::Tensor ratio = length(error) / length(residual);
                largest.copy_(at::where(
                    is_open, largest.maximum(ratio.masked_fill(ratio > max_amplification, NAN)),
                    largest));
                return is_open & largest.isnan().logical_not();
            }};
}

} // namespace iganet
