#pragma once

#include <filesystem>
#include <optional>

#include "iganet/train/trainer.h"

namespace iganet {

/// What a case of a large sweep adds to the time of a command: of iganet-infer, and of iganet-solve
/// at the network's mean error.
struct Comparison {
    struct Costs {
        double network = 0; ///< seconds
        double solver = 0;

        /// After how many cases training has paid for itself, if ever.
        [[nodiscard]] std::optional<double> break_even(double training_seconds) const;
    };

    /// The Krylov steps that would do, if they were known beforehand.
    std::optional<int> solver_steps;
    Costs bare;    ///< the quantities with their bounds, and spot checks
    Costs checked; ///< with an error estimate for each case
};

/// It takes about so many `seconds` at most, but times one case at least. It writes a file in
/// `folder`, and removes it.
Comparison compare(const Trainer& trainer, double error, double seconds,
                   const std::filesystem::path& folder);

} // namespace iganet
