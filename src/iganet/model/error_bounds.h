#pragma once

#include <functional>

#include "iganet/formula/interval.h"
#include "iganet/formula/pipeline.h"
#include "iganet/model/scaling.h"

namespace iganet {

/// The share of cases from the ranges for which a bound holds.
inline constexpr double bound_coverage = 0.99;
/// Fewer cases cannot both shape the bounds and calibrate them to that.
inline constexpr std::int64_t min_calibration_cases = 128;

/// Rounding of a table must not put a case outside its range.
inline constexpr double range_slack = 1e-12;
/// The range of a parameter, widened by this share of its ends.
Interval accepted_range(const Parameter& parameter, double share = range_slack);

/// Bounds on a model's errors that need no solve: for the fields, for each quantity, and
/// then for each by the model's Head, if it has one. A small radial layer gives their logarithms,
/// shifted by split conformal prediction.
class ErrorBounds {
public:
    /// From the `errors` [case, bound] of independent draws from the ranges, which nothing was
    /// trained or chosen on. NaN marks an error that does not exist. No bound is below its entry of
    /// `floors`. The tensors are on the host.
    ErrorBounds(const Parameters& family, const at::Tensor& parameters, const at::Tensor& errors,
                const at::Tensor& floors);
    /// From a state(), for so many bounds.
    ErrorBounds(const Parameters& family, const State& state, std::int64_t bounds);

    /// [case, bound], on the device of the parameters. It is NaN for a case outside the ranges, and
    /// for a quantity that existed in too few cases.
    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const;

    /// Some `columns` of the same, for a family without functions and a case within its ranges.
    /// `in_slots` rewrites an expression in the parameters.
    std::vector<Expr> add_to(Pipeline& pipeline, const std::function<Expr(const Expr&)>& in_slots,
                             const std::vector<std::int64_t>& columns) const;

    /// Those that it was made from.
    [[nodiscard]] std::int64_t cases() const { return cases_; }
    /// Under "bounds".
    [[nodiscard]] State state() const;
    [[nodiscard]] ErrorBounds to(const at::Device& device) const;

private:
    [[nodiscard]] at::Tensor features(const at::Tensor& parameters) const;
    /// [case, row of the weights].
    [[nodiscard]] at::Tensor terms(const at::Tensor& features) const;
    /// Sets the centres, the scale and the weights that predict `logarithms` best.
    void fit(const at::Tensor& features, const at::Tensor& logarithms);

    Parameters family_;
    InputScaling inputs_;
    at::Tensor ranges_;  ///< [low and high, parameter]
    at::Tensor scale_;   ///< [1]: from the features to the kernel's lengths
    at::Tensor centres_; ///< [centre, feature]
    at::Tensor weights_; ///< [term, bound]
    at::Tensor floors_;  ///< [bound]; negative where there is no bound
    std::int64_t cases_ = 0;
};

} // namespace iganet
