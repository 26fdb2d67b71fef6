#pragma once

#include "iganet/model/model.h"

namespace iganet {

/// A larger relative error is that of a solution that vanishes, and says nothing.
inline constexpr double vanishing_error = 1e9;

/// [case, 1 + quantity], on the host: the model's bounds for cases of its family; NaN if it has
/// none.
at::Tensor bounds_of(const Model& model, const at::Tensor& parameters);

/// Adds such bounds to the rows of results.
void add_bounds(State& rows, const Problem& problem, const at::Tensor& bounds);

/// Raises them to the estimated errors in `rows`, for the `cases` [case] that they were not
/// calibrated for.
at::Tensor raised_to_estimates(const at::Tensor& bounds, const Problem& problem, const State& rows,
                               const at::Tensor& cases);

} // namespace iganet
