#pragma once

#include <functional>

#include "iganet/model/state.h"
#include "iganet/query/screening.h"

namespace iganet {

/// Of more cases than the first number, at most the second get an error estimate by default.
inline constexpr std::int64_t max_checked_in_full = 100'000;
inline constexpr std::int64_t max_spot_checks = 10'000;

/// Those that take less than a tenth of the time of a sweep. They come from the CostModel and from
/// no clock, so that the sweep repeats.
std::int64_t affordable_spot_checks(const Discretisation& discretisation, std::int64_t cases,
                                    bool by_head);

/// Puts into the unknown `errors` of the cases from `first` on those that `estimate` gives for the
/// chosen rows, in batches of at most `together`.
State with_spot_checks(State errors, const Subsample& estimated, std::int64_t first,
                       std::int64_t together,
                       const std::function<State(const at::Tensor& rows)>& estimate);

/// Holds error estimates against the bounds of the same answers.
class BoundAudit {
public:
    /// `rows` are those of cases that have been estimated, and not iterated.
    void add(const Problem& problem, const State& rows);
    /// Of each bound that fails far more often, or by far more, than it was calibrated to.
    void warn() const;

private:
    struct Tally {
        std::int64_t cases = 0;
        std::int64_t misses = 0;
        double worst_ratio = 0;
    };
    std::map<std::string, Tally> tallies_;
};

} // namespace iganet
