#pragma once

#include "iganet/operator/quantity_set.h"
#include "iganet/train/learner.h"

namespace iganet {

/// How many cases calibrate the bounds.
struct CalibrationEffort {
    std::int64_t cases = 0;        ///< at most
    double seconds = HUGE_VAL;     ///< for those
    double max_seconds = HUGE_VAL; ///< for the fewest that will do
    double seconds_per_case = 0;   ///< a first guess
    /// Asked between batches, by all ranks together.
    std::function<bool()> should_stop = [] { return false; };
};

/// [case, 1 + quantity], on the host: the errors that ErrorBounds bound, of `answers` against
/// `solutions`. Then the quantities of those.
std::pair<at::Tensor, at::Tensor> bounded_errors(const Norm& norm, const QuantitySet& quantities,
                                                 const Batch& batch, const at::Tensor& answers,
                                                 const at::Tensor& solutions);

/// Measures the model's errors in cases of their own, which are independent draws from the ranges.
/// None if the effort gives too few.
std::optional<ErrorBounds> calibrate_bounds(const RunParts& parts, const QuantitySet& quantities,
                                            const CalibrationEffort& effort);

} // namespace iganet
