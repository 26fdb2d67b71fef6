#pragma once

#include "iganet/backend/sparse.h"

namespace iganet {

/// Smoothed aggregation, for a symmetric matrix whose rows nearly sum to zero. Returns the
/// prolongations [function, aggregate] from ever fewer aggregates, down to one.
std::vector<SparseMatrix> smoothed_aggregation(SparseMatrix matrix);

/// One more than its largest column.
std::int64_t width_of(const SparseMatrix& matrix);

} // namespace iganet
