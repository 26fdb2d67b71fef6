#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "iganet/base/stopwatch.h"

namespace iganet {

/// That of a run which can be resumed.
inline constexpr int stopped_status = 75;

/// From now on, a signal that ends the program first removes the file that it is writing. Signals
/// that are already taken care of stay as they are.
void tidy_up_on_signals();

/// Turns the signals of terminals and schedulers and the end of a Slurm job into a request to stop.
/// If a run does not heed that within seconds, and has nothing to lose, this ends the process for
/// it.
class Interruptions {
public:
    /// For a run.
    Interruptions() : Interruptions(nullptr) {}
    /// For a sweep, which saves as it goes and so is ended at once. Unless it `can_resume`, a
    /// signal then takes its usual course.
    explicit Interruptions(std::function<bool()> can_resume);

    /// `seconds` is how long the run would take to stop if it went on now.
    [[nodiscard]] bool should_stop(double seconds) const;
    void set_unsaved(bool unsaved) { unsaved_ = unsaved; }
    /// For work that is not a run: the signals end it at once again.
    void dismiss();

private:
    void watch(const std::stop_token& stop) const;

    std::function<bool()> can_resume_; ///< none for a run
    double seconds_to_deadline_;       ///< from the start, with a margin
    Stopwatch since_start_;
    std::atomic<bool> unsaved_ = false;
    std::jthread watchdog_;
};

} // namespace iganet
