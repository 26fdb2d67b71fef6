#pragma once

#include "iganet/train/settings.h"

namespace iganet {

/// How far a run is, and its learning rate. The rate rises for a few steps and reaches zero just
/// as the steps or the time run out, whichever is first.
class Schedule {
public:
    static constexpr std::int64_t default_steps = 5000;
    /// The most steps between two looks at the clock and the loss.
    static constexpr std::int64_t stride = 10;

    explicit Schedule(const TrainingSettings& settings);

    /// From 0 to 1.
    [[nodiscard]] double progress(std::int64_t step, double seconds) const;
    /// As a share of the highest rate.
    [[nodiscard]] double rate(std::int64_t step, double seconds) const;

    /// Whether a run that goes by its steps alone is due for one of its 40 validations.
    [[nodiscard]] bool is_milestone(std::int64_t step) const;
    [[nodiscard]] bool goes_by_the_clock() const { return seconds_.has_value(); }

    /// A run that has only a target error doubles its steps until it gets there. Returns whether
    /// there is now room beyond `step`.
    bool extend_beyond(std::int64_t step);

    [[nodiscard]] const std::optional<std::int64_t>& steps() const { return steps_; }

private:
    std::optional<std::int64_t> steps_;
    std::optional<double> seconds_;
    bool open_ended_;
};

} // namespace iganet
