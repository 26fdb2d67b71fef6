#pragma once

#include "iganet/io/config.h"
#include "iganet/train/comparison.h"

namespace iganet {

struct RunRequest {
    Config config;
    std::string origin; ///< the config's file, for messages
    std::filesystem::path folder;
    bool resume = false;
    /// Asked between steps; true ends the run with a checkpoint.
    std::function<bool()> should_stop = [] { return false; };
};

struct RunOutcome {
    bool stopped = false;
    bool missed_target = false;
    std::int64_t steps = 0;
    double seconds = 0;
    std::int64_t validation_cases = 0;
    double mean_error = 0;
    double max_error = 0;
    double median_error = 0;
    std::optional<double> mean_true_error;
    std::optional<double> mesh_error;
    std::optional<Comparison> comparison;
};

/// Validates all that training would, and describes the problem's size and memory.
std::string check_run(const RunRequest& request, const std::shared_ptr<const Backend>& backend);

/// Trains, and writes the files of a run into its folder.
RunOutcome run_training(const RunRequest& request, const std::shared_ptr<const Backend>& backend);

} // namespace iganet
