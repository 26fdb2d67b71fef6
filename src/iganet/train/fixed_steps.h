#pragma once

#include "iganet/train/solved_cases.h"

namespace iganet {

/// The classical solver at its best: told how many steps to take, and checking nothing.
at::Tensor iterate_fixed_steps(const Solver& solver, const Batch& batch, int steps);

/// About the fewest such steps that are as accurate as `model`, in the mean over the first of
/// `cases`. None if some hundreds are not, or the `seconds` run out.
std::optional<int> steps_to_match(const Solver& solver, const SolvedCases& cases,
                                  const Model& model, std::int64_t most_cases = INT64_MAX,
                                  double seconds = HUGE_VAL);

} // namespace iganet
