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

/// What a case costs, in batches, with a network and with the solver at the network's mean error.
struct Comparison {
    struct Costs {
        double network = 0; ///< seconds
        double solver = 0;

        /// After how many cases training has paid for itself, if ever.
        [[nodiscard]] std::optional<double> break_even(double training_seconds) const;
    };

    /// Without them, the bare solver costs what the checked one does.
    std::optional<int> solver_steps;
    Costs bare;    ///< the answer alone
    Costs checked; ///< with its error estimate, as the programs give it
};

/// It takes about so many `seconds` at most, if a solve takes `seconds_per_solve`, but times one
/// case at least.
Comparison compare(const Solver& solver, const Model& model, const SolvedCases& cases, double error,
                   double seconds, double seconds_per_solve);

} // namespace iganet
