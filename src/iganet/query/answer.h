#pragma once

#include "iganet/base/ranks.h"
#include "iganet/model/model.h"
#include "iganet/query/query.h"

/// A query as the programs answer it: to files, or to standard output.
namespace iganet {

/// Throws unless answer() could write all outputs of the query.
void check_outputs(const Problem& problem, const Query& query);

/// Where a sweep with outputs keeps its finished chunks.
std::filesystem::path journal_of(const Query& query);

/// Answers the cases, starting from `model` or, without one, from the Dirichlet data. Writes the
/// outputs, or prints a table if there are none. After that, throws a RunError if a case missed the
/// tolerance. The message about a faulty case starts with `origin`. The ranks share the cases, and
/// the first writes.
void answer(const Discretisation& discretisation, const Model* model, const Query& asked,
            const std::string& origin, const Ranks& ranks = {});

} // namespace iganet
