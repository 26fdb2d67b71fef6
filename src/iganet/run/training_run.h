#pragma once

#include "iganet/base/stopwatch.h"
#include "iganet/config/config.h"
#include "iganet/run/comparison.h"

namespace iganet {

struct RunRequest {

    Config config;
    std::string origin;                 ///< the config's file, for messages
    std::vector<std::string> overrides; ///< that the config has had
    std::filesystem::path folder;
    bool resume = false;
    Ranks ranks;
    /// Ends the run with a checkpoint after so many more steps.
    std::optional<std::int64_t> stop_after;
    /// Asked between steps, with the seconds that some more steps and a checkpoint would take. True
    /// on any rank ends the run with a checkpoint.
    std::function<bool(double seconds)> should_stop = [](double) { return false; };
    /// Hears whether there are steps that no checkpoint has yet.
    std::function<void(bool)> has_unsaved_steps = [](bool) {};
    /// The seconds since the command began.
    std::function<double()> clock = [watch = Stopwatch()] { return watch.seconds(); };
};

/// How a calibrated bound does on the validation cases.
struct BoundQuality {
    double coverage = 0;
    double median_ratio = 0; ///< of the bound to the error
};

/// In the units of a quantity, over some of the validation cases.
struct QuantityAccuracy {
    std::string name;
    double mean_size = 0;
    double mean_error = 0;
    double max_error = 0;
    std::optional<double> mesh_error; ///< in the mean
    std::optional<BoundQuality> bound;

    /// The same for its value by the model's head.
    struct ByHead {
        double mean_error = 0;
        double max_error = 0;
        std::optional<BoundQuality> bound;
    };
    std::optional<ByHead> head;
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
    std::vector<QuantityAccuracy> quantities;
    std::string model;  ///< as Model::describe() has it
    int head_terms = 0; ///< 0 without a head
    Head::Accuracy head_accuracy = Head::Accuracy::rough;
    std::int64_t calibration_cases = 0;
    std::optional<BoundQuality> bound; ///< of the fields
    std::int64_t covered_cases = 0;    ///< the validation cases behind each BoundQuality
    std::string why_no_bounds;
};

/// Validates all that training would, and describes the problem's size and memory.
std::string check_run(const RunRequest& request, const std::shared_ptr<const Backend>& backend);

/// Trains, and writes the files of a run into its folder. The first rank has the whole outcome.
RunOutcome run_training(const RunRequest& request, const std::shared_ptr<const Backend>& backend);

} // namespace iganet
