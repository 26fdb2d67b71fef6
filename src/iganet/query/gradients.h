#pragma once

#include <vector>

#include "iganet/query/query.h"
#include "iganet/query/sweep.h"
#include "iganet/solve/sensitivity.h"

namespace iganet {

/// Throws an InputError unless the quantities of the query have gradients. Warns of those that may
/// change in steps.
void check_gradients(const Problem& problem, const Query& query);

/// One for each parameter that varies, around `cases` [case, column]. They leave neither a range
/// that a case is within, nor what the space has been fitted to.
std::vector<Stencil> stencils_around(const Problem& problem, const at::Tensor& cases);

/// [case, quantity, parameter], from the quantities in some cases and in their stencils.
at::Tensor gradients_from(const at::Tensor& values, const std::vector<Stencil>& stencils,
                          const std::vector<std::array<at::Tensor, 2>>& beside);

/// The same by differences of a function that is smooth to rounding.
at::Tensor gradients_by_differences(const Problem& problem, const at::Tensor& cases,
                                    const at::Tensor& values,
                                    const std::function<at::Tensor(const at::Tensor&)>& quantities);

/// Adds them as "gradients/QUANTITY/PARAMETER".
void add_gradients(State& rows, const Problem& problem, const at::Tensor& gradients);

/// [case, quantity], on the host: the datasets of a group such as "quantities".
at::Tensor by_quantity(const State& rows, const std::string& group, const Problem& problem);

} // namespace iganet
