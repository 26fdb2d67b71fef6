#pragma once

#include "iganet/train/settings.h"
#include <cmath>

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
    /// Where a network has begun to train.
    struct Origin {
        std::int64_t step;
        double seconds;
    };
    /// As a share of the highest rate.
    [[nodiscard]] double rate(std::int64_t step, double seconds, const Origin& origin = {}) const;

    /// Takes so much of the time for set-up and wrap-up, but leaves half of it for the steps.
    void set_overhead(double seconds) { overhead_ = seconds; }
    /// What that leaves for the steps, and the whole; both are infinite without a limit.
    [[nodiscard]] double training_seconds() const;
    [[nodiscard]] double whole_seconds() const { return seconds_.value_or(HUGE_VAL); }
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
    double overhead_ = 0;
    bool open_ended_;
};

} // namespace iganet
