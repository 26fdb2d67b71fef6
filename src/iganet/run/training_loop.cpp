#include "iganet/run/training_loop.h"

#include <fmt/format.h>

#include "iganet/io/checkpoint.h"
#include "iganet/io/progress.h"
#include "iganet/run/metrics.h"
#include "iganet/run/run_summary.h"

namespace iganet {
namespace {

/// A validation is due this many seconds of training after the last.
constexpr int validation_interval_seconds = 60;
/// In a run that goes by the clock, one is also due after this share of the run.
constexpr double validation_interval_share = 0.025;
/// There, they take at most this share of the time, and may come at any step that takes so many
/// seconds.
constexpr double validation_time_share = 0.03;
constexpr double slow_step_seconds = 0.05;
/// A longer run saves its last steps before it calibrates its bounds.
constexpr double long_run_seconds = 300;

class TrainingLoop {
public:
    TrainingLoop(const RunRequest& request, const Config& config, Trainer& trainer,
                 const std::optional<FolderLock>& lock)
        : request_(&request), settings_(&config.training),
          source_(with_model(config.source, trainer.size().model)), trainer_(&trainer),
          lock_(&lock), validated_step_(trainer.step()), validated_progress_(trainer.progress()),
          validated_seconds_(trainer.seconds()), saved_step_(trainer.step()),
          saved_seconds_(trainer.seconds()),
          last_step_(request.stop_after ? trainer.step() + *request.stop_after : INT64_MAX) {
        request.ranks.on_first(
            [&] { metrics_.emplace(request.folder / "metrics.csv", trainer.step()); });
    }

    RunOutcome run() {
        Progress progress(trainer_->progress());
        validation_ = trainer_->validate(); // A resumed run has its row already, if it needs one.
        bool stopping = false;
        while (!stopping && !is_done()) {
            stopping = advance();
            progress.show(trainer_->progress(),
                          fmt::format("step {}  loss {:.1e}  error {:.1e}", trainer_->step(),
                                      trainer_->loss(), validation_.mean));
        }
        const bool is_finished = is_done() && conclude();
        save();
        return {.stopped = !is_finished,
                .missed_target = settings_->target_error && !reached_target(),
                .steps = trainer_->step(),
                .seconds = trainer_->seconds(),
                .validation_cases = trainer_->validation_cases().table().cases,
                .mean_error = validation_.mean,
                .max_error = validation_.max,
                .median_error = validation_.median};
    }

private:
    /// Returns false if it was told to stop before the bounds were made.
    bool conclude() {
        const std::size_t datasets = trainer_->model().state().size();
        // Its last steps should not wait for long to be saved.
        if (trainer_->seconds() > long_run_seconds) {
            save_unseen();
        }
        bool was_stopped = false;
        trainer_->conclude(!reached_target(), [&] {
            was_stopped =
                was_stopped || request_->ranks.any(request_->should_stop(seconds_to_save_));
            return was_stopped;
        });
        has_new_parts_ = trainer_->model().state().size() != datasets;
        validation_ = trainer_->validate();
        return !was_stopped;
    }

    /// Returns whether the run has to stop.
    bool advance() {
        // A long calibration cannot stop for a signal, so nothing may then be unsaved.
        if (trainer_->seconds_to_prepare() > 1) {
            save_unseen();
        }
        trainer_->prepare();
        request_->has_unsaved_steps(true);
        const Stopwatch watch;
        const std::int64_t interval = settings_->checkpoint_steps.value_or(INT64_MAX / 2);
        trainer_->advance(std::min(last_step_, (trainer_->step() / interval + 1) * interval));
        const double seconds_to_step = watch.seconds();
        if (is_time_to_validate()) {
            validate();
        }
        if (settings_->checkpoint_steps
                ? trainer_->step() % interval == 0
                : trainer_->seconds() - saved_seconds_ >= settings_->checkpoint_seconds) {
            save();
        }
        return request_->ranks.any(trainer_->step() == last_step_ ||
                                   request_->should_stop(seconds_to_step + seconds_to_save_));
    }

    bool is_done() { return reached_target() || trainer_->finished(true); }

    /// A validation that only a checkpoint has asked for does not count, or an interruption would
    /// change where the run ends.
    [[nodiscard]] bool reached_target() const {
        const Schedule& schedule = trainer_->schedule();
        return validated_step_ > 0 && validation_.mean <= settings_->target_error.value_or(-1) &&
               (schedule.goes_by_the_clock() || schedule.is_milestone(validated_step_));
    }

    [[nodiscard]] bool is_time_to_validate() const {
        const Schedule& schedule = trainer_->schedule();
        if (schedule.is_milestone(trainer_->step())) {
            return true;
        }
        const double waited = trainer_->seconds() - validated_seconds_;
        const bool is_round = trainer_->step() % Schedule::stride == 0;
        // The last one comes with all cases, once the run has been concluded.
        return trainer_->progress() < 1 &&
               ((is_round && waited > validation_interval_seconds) ||
                (schedule.goes_by_the_clock() &&
                 (is_round || trainer_->seconds_per_step() > slow_step_seconds) &&
                 trainer_->progress() - validated_progress_ >= validation_interval_share &&
                 validation_time_share * waited >= trainer_->seconds_to_validate()));
    }

    void validate() {
        validation_ = trainer_->validate();
        validated_step_ = trainer_->step();
        validated_progress_ = trainer_->progress();
        validated_seconds_ = trainer_->seconds();
        write([&](Metrics& metrics) { metrics.add(*trainer_, validation_); });
    }

    /// Validation also proves that the model is sound before it replaces a good one.
    void save() {
        if (trainer_->step() != validated_step_) {
            validate();
        }
        write_checkpoint();
    }

    /// Without a row in metrics.csv, as the clock and not the user has asked for it.
    void save_unseen() {
        if (trainer_->step() != validated_step_) {
            trainer_->validate();
        }
        write_checkpoint();
    }

    void write_checkpoint() {
        if (trainer_->step() == saved_step_ && !std::exchange(has_new_parts_, false)) {
            return;
        }
        const Stopwatch watch;
        const Checkpoint checkpoint{source_, trainer_->step(), trainer_->state()};
        write([&](const Metrics& metrics) {
            metrics.secure();
            save_checkpoint(request_->folder / "checkpoint.h5", checkpoint);
            // They are of an earlier model, and a script takes them for the sign of a finished run.
            for (const char* name : summary_files) {
                std::error_code ignored;
                std::filesystem::remove(request_->folder / name, ignored);
            }
        });
        saved_step_ = trainer_->step();
        saved_seconds_ = trainer_->seconds();
        seconds_to_save_ = watch.seconds();
        request_->has_unsaved_steps(false);
    }

    void write(const std::function<void(Metrics&)>& work) {
        request_->ranks.together([&] {
            if (const std::optional<FolderLock>& lock = *lock_; lock && metrics_) {
                lock->require_held();
                work(*metrics_);
            }
        });
    }

    const RunRequest* request_;
    const TrainingSettings* settings_;
    ConfigSource source_;
    Trainer* trainer_;
    const std::optional<FolderLock>* lock_;
    std::optional<Metrics> metrics_; ///< on the first rank
    Validation validation_;
    std::int64_t validated_step_;
    double validated_progress_;
    double validated_seconds_;
    std::int64_t saved_step_;
    double saved_seconds_;
    double seconds_to_save_ = 0;
    bool has_new_parts_ = false; ///< a head or bounds
    std::int64_t last_step_;
};

} // namespace

RunOutcome train_and_save(const RunRequest& request, const Config& config, Trainer& trainer,
                          const std::optional<FolderLock>& lock) {
    return TrainingLoop(request, config, trainer, lock).run();
}

} // namespace iganet
