#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "iganet/backend/precision.h"
#include <vector>

namespace iganet {

/// Whether a step learns from new cases, or from stored solutions.
enum class TrainingStrategy : std::uint8_t { automatic, fresh, replay };

/// What is not given is chosen from the problem and the device.
struct TrainingSettings {
    static constexpr int largest_batch = 1'000'000;
    static constexpr int max_correction_steps = 1000;

    std::optional<std::int64_t> steps;
    std::optional<double> max_seconds;
    std::optional<double> target_error;
    std::optional<int> batch;
    std::uint64_t seed = 0;
    TrainingStrategy strategy = TrainingStrategy::automatic;
    std::vector<std::string> data; ///< results files, as the config names them
    std::string loss = "correction";
    std::string optimizer = "soap";
    std::optional<Precision> precision;
    std::optional<double> learning_rate;
    std::optional<int> correction_steps;
    std::optional<int> validation_cases;
    /// If this is given, it replaces checkpoint_seconds.
    std::optional<std::int64_t> checkpoint_steps;
    double checkpoint_seconds = 60;

    [[nodiscard]] Precision network_precision() const {
        return precision.value_or(Precision::float32);
    }
};

} // namespace iganet
