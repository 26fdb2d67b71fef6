#pragma once

#include "iganet/query/query.h"
#include "iganet/query/sweep.h"

namespace iganet {

/// What the estimates of the query's answers must be below; infinite if nothing is iterated.
double tolerance_of(const Query& query, const Model* model);

/// The cases that get an error estimate: all, unless they are a network's answers as they are.
Subsample estimated_cases(const Query& query, const Model* model);

/// Gives the rows of a PostProcessor for cases like those of `query`, whose survey is `found`. It
/// starts from `model`, if there is one. `discretisation` and `model` must outlive it.
Answerer answerer_for(const Discretisation& discretisation, const Model* model, const Query& query,
                      const Contents& contents, const Screening& found);

} // namespace iganet
