#pragma once

#include "iganet/base/ranks.h"
#include "iganet/check/case_checker.h"
#include "iganet/query/cases.h"

namespace iganet {

/// So many of all cases, evenly spaced from the first on.
struct Subsample {
    std::int64_t chosen = 1;
    std::int64_t all = 1;

    [[nodiscard]] bool is_complete() const { return chosen >= all; }
    /// Those among so many cases from `first` on, counted from there.
    [[nodiscard]] std::vector<std::int64_t> among(std::int64_t first, std::int64_t size) const;
    /// The case that is chosen after so many others.
    [[nodiscard]] std::int64_t operator[](std::int64_t number) const {
        return is_complete() ? number : parts_of(number * all, chosen);
    }
};

/// What a first pass over the cases has found.
struct Screening {
    bool may_be_indefinite = false;
    /// Two rows: the least and the greatest value of each column.
    CaseTable extremes;
};

/// Checks the cases of `checked`, and all that lie outside the ranges. The InputError about a
/// faulty one is thrown on all ranks. Calls `between` after each chunk.
Screening screen_cases(const Discretisation& discretisation, const CaseChecker& checker,
                       const Cases& cases, const Subsample& checked, const Ranks& ranks,
                       const std::function<void()>& between);

/// The same for draws from the ranges, of which it need not see all.
Screening screen_sample(const Discretisation& discretisation, const CaseChecker& checker,
                        const Cases& cases, const Subsample& checked, const Ranks& ranks,
                        const std::function<void()>& between);

} // namespace iganet
