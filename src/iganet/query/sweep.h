#pragma once

#include "iganet/base/ranks.h"
#include "iganet/query/cases.h"
#include "iganet/results/post_processor.h"

/// Passes over any number of cases, in chunks that the ranks take in turn.
namespace iganet {

/// How many of the `most` cases that fit to take at once. More gain a processor nothing, and would
/// make a long sweep take more memory than a short one.
std::int64_t streamed_cases(const Backend& backend, std::int64_t most);

/// So many of all cases, evenly spaced from the first on.
struct Subsample {
    std::int64_t chosen = 1;
    std::int64_t all = 1;

    [[nodiscard]] bool is_complete() const { return chosen >= all; }
    /// [case]: which of so many cases from `first` on are chosen.
    [[nodiscard]] at::Tensor among(std::int64_t first, std::int64_t cases) const;
};

struct Screening {
    bool may_be_indefinite = false;
    /// Two rows: the least and the greatest value of each column.
    CaseTable extremes;
};

/// Inspects the cases of `spots`, and all that lie outside the ranges. The InputError about a
/// faulty one is thrown on all ranks.
Screening screen_cases(const Discretisation& discretisation, const Cases& cases, const Ranks& ranks,
                       const Subsample& estimated = {});

/// Gives the rows of results for chunks of cases [case, column], which start at case `first`.
struct Answerer {
    std::int64_t cases_at_once;
    std::function<State(const at::Tensor& parameters, std::int64_t first)> rows;
};

/// SolveResult all cases. Only the first rank calls `append`, for all of them and in their order.
void sweep(const Cases& cases, const Answerer& answerer, const Ranks& ranks,
           const PostProcessor::Append& append);

} // namespace iganet
