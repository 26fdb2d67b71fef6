#include "iganet/linear/stopping.h"

#include <cmath>

namespace iganet {
namespace {

/// The relative residual that a Newton step aims at.
constexpr double forcing_term = 1e-2;
/// The relative residual that makes a correction by conjugate gradients an error estimate.
constexpr double estimate_reduction_cg = 2e-2;
/// Without symmetry and definiteness, a few lucky steps can hide much of the error.
constexpr double estimate_reduction_gcr = 3e-4;
/// After k steps, the condition number is taken as 1 + (k / this)^2, or without the square for a
/// Newton step.
constexpr double steps_per_root_of_condition = 4;
/// The share of the tolerance that a correction's own error may use.
constexpr double tolerance_share = 0.5;
/// A residual that has fallen by this factor is rounding.
constexpr double rounding_reduction = 1e-14;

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

StoppingCriterion until_forcing_term(int max_steps, const at::Tensor& active) {
    return criterion(
        max_steps, active,
        [](int step, const at::Tensor& left, const at::Tensor& initial, const at::Tensor& x) {
            return left * (1 + step / steps_per_root_of_condition) >
                   forcing_term * initial.minimum(length(x));
        });
}

StoppingCriterion until_error_is_known(int max_steps, const at::Tensor& active,
                                       const at::Tensor& coefficients, double tolerance,
                                       KrylovMethod method) {
    const double reduction =
        method == KrylovMethod::cg ? estimate_reduction_cg : estimate_reduction_gcr;
    return criterion(
        max_steps, active,
        [=](int step, const at::Tensor& left, const at::Tensor& initial, const at::Tensor& x) {
            const at::Tensor bound = left * (1 + std::pow(step / steps_per_root_of_condition, 2));
            const at::Tensor change = length(x);
            at::Tensor unsure = bound > reduction * initial.minimum(change);
            if (std::isfinite(tolerance)) {
                const at::Tensor allowed = tolerance * length(coefficients - x);
                unsure |= (change > allowed) & (bound > tolerance_share * allowed);
            }
            return unsure;
        });
}

} // namespace iganet
