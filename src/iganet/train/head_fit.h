#pragma once

#include <functional>
#include <optional>

#include "iganet/base/ranks.h"
#include "iganet/model/head.h"

namespace iganet {

/// What a Head is to stand in for. Here, cases hold only the parameters that vary, and all tensors
/// are on the host.
struct Teacher {
    /// From [case, parameter] to [case, output].
    std::function<at::Tensor(const at::Tensor&)> answer;
    /// Some cases with their true outputs, and the teacher's errors in them.
    at::Tensor cases;
    at::Tensor truths;
    at::Tensor errors;
};

struct HeadEffort {
    std::int64_t cases = INT64_MAX; ///< for the teacher; it always gets a few dozen
    double seconds = HUGE_VAL;
    std::uint64_t seed = 0;
    /// Whether the run is long enough for a larger, slower head.
    bool is_long = false;
    /// Asked between rounds, by all ranks together.
    std::function<bool()> should_stop = [] { return false; };
};

/// About the longest that fit_head() takes for so many parameters.
double most_head_seconds(int parameters, bool is_long, double teacher_seconds_per_case);

/// Adds cases and terms until the head is as accurate as its teacher, or the effort is spent. None
/// if it was told to stop, or an answer is not finite. All `parameters` vary.
std::optional<Head> fit_head(const Parameters& parameters, const Teacher& teacher,
                             const HeadEffort& effort, const Ranks& ranks = {});

} // namespace iganet
