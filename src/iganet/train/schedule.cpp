#include "iganet/train/schedule.h"

#include <algorithm>
#include <cmath>

namespace iganet {
namespace {

/// A run that has only a target error doubles its steps from the first of these to the last.
constexpr std::int64_t first_round = 500;
constexpr std::int64_t last_round = 256'000;
/// The learning rate rises linearly over so many steps.
constexpr int warm_up_steps = 20;
/// The rate also falls as 1 / sqrt(1 + step / this). Long runs do best at a lower rate, and this
/// needs no knowledge of their length.
constexpr int rate_decay_steps = 500;
/// The validations of a run that goes by its steps alone.
constexpr int milestones_per_run = 40;

} // namespace

Schedule::Schedule(const TrainingSettings& settings)
    : steps_(settings.steps), seconds_(settings.max_seconds),
      open_ended_(!steps_ && !seconds_ && settings.target_error) {
    if (!steps_ && !seconds_) {
        steps_ = open_ended_ ? first_round : default_steps;
    }
}

double Schedule::progress(std::int64_t step, double seconds) const {
    const double by_steps = steps_ ? static_cast<double>(step) / static_cast<double>(*steps_) : 0;
    return std::min(1.0, std::max(by_steps, seconds / training_seconds()));
}

double Schedule::training_seconds() const {
    return std::max(whole_seconds() - overhead_, whole_seconds() / 2);
}

double Schedule::rate(std::int64_t step, double seconds, const Origin& origin) const {
    const auto taken = static_cast<double>(step - origin.step + 1);
    const double warm_up = std::min(1.0, taken / warm_up_steps);
    const double left =
        progress(step, seconds) >= 1
            ? 0
            : (1 - progress(step, seconds)) / (1 - progress(origin.step, origin.seconds));
    return warm_up * left / std::sqrt(1 + taken / rate_decay_steps);
}

bool Schedule::is_milestone(std::int64_t step) const {
    const std::int64_t all = steps_.value_or(INT64_MAX);
    return step >= all ||
           (step > 0 && step % stride == 0 &&
            milestones_per_run * step / all != milestones_per_run * (step - stride) / all);
}

bool Schedule::extend_beyond(std::int64_t step) {
    while (open_ended_ && steps_ && *steps_ <= step && *steps_ < last_round) {
        *steps_ *= 2;
    }
    return open_ended_ && steps_ > step;
}

} // namespace iganet
