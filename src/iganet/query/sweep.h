#pragma once

#include "iganet/base/ranks.h"
#include "iganet/query/cases.h"
#include "iganet/results/post_processor.h"

/// Passes over any number of cases, in chunks that the ranks take in turn.
namespace iganet {

/// How many of the `most` cases that fit to take at once. More gain a processor nothing, and would
/// make a long sweep take more memory than a short one.
std::int64_t streamed_cases(const Backend& backend, std::int64_t most);

/// The same on all ranks, at most `most`, and so that each has some work.
std::int64_t chunk_size(std::int64_t most, const Cases& cases, const Ranks& ranks);

/// Gives the rows of results for chunks of cases [case, column], which start at case `first`.
struct RowSource {
    std::int64_t cases_at_once;
    std::function<State(const at::Tensor& parameters, std::int64_t first)> rows;
};

class Journal;

/// Answers all cases. Only the first rank calls `append`, for all of them and in their order, and
/// only that may have a `journal`.
void sweep(const Cases& cases, const RowSource& source, const Ranks& ranks,
           const PostProcessor::Append& append, Journal* journal = nullptr);

} // namespace iganet
