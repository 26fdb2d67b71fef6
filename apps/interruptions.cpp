#include "interruptions.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <vector>

#include <fmt/format.h>

#include "iganet/base/files.h"
#include "iganet/base/launcher.h"

namespace iganet {
namespace {

constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

constexpr double seconds_of_grace = 5;

std::atomic<bool> signalled = false;
std::atomic<int> last_signal = 0;
std::atomic<bool> ends_at_once = false;

void end_tidily(int signal) {
    remove_unfinished_files();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void request_stop(int signal) {
    last_signal = signal;
    signalled = true;
    // A second Ctrl-C does not wait. Slurm sends the other signals more than once.
    if (signal == SIGINT && !ends_at_once) {
        std::signal(SIGINT, end_tidily);
    }
}

double seconds_to_deadline() {
    const double left = seconds_left_in_job().value_or(HUGE_VAL);
    return left - std::clamp(left / 10, 3.0, 60.0);
}

} // namespace

void tidy_up_on_signals() {
    std::vector signals = {SIGHUP};
    signals.insert(signals.end(), stop_signals.begin(), stop_signals.end());
    for (const int signal : signals) {
        struct sigaction present{};
        if (sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL) {
            std::signal(signal, end_tidily);
        }
    }
}

Interruptions::Interruptions(std::function<bool()> can_resume)
    : can_resume_(std::move(can_resume)), seconds_to_deadline_(seconds_to_deadline()),
      watchdog_([this](const std::stop_token& stop) { watch(stop); }) {
    ends_at_once = can_resume_ != nullptr;
    for (const int signal : stop_signals) {
        std::signal(signal, request_stop);
    }
}

bool Interruptions::should_stop(double seconds) const {
    const bool is_late = since_start_.seconds() + 2 * seconds > seconds_to_deadline_;
    if (is_late && !signalled.exchange(true)) {
        std::fputs("the job is about to end, by SLURM_JOB_END_TIME\n", stderr);
    }
    return signalled;
}

void Interruptions::dismiss() {
    watchdog_.request_stop();
    for (const int signal : stop_signals) {
        std::signal(signal, end_tidily);
    }
}

void Interruptions::watch(const std::stop_token& stop) const {
    Stopwatch unheeded;
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
        if (unsaved_ || !should_stop(0)) {
            unheeded = {};
        } else if (can_resume_ && last_signal != 0 && !can_resume_()) {
            end_tidily(last_signal);
        } else if (can_resume_ || unheeded.seconds() > seconds_of_grace) {
            remove_unfinished_files();
            fmt::print("Stopped{}; run the same command with --resume to go on.\n",
                       can_resume_ ? "" : " with nothing new to save");
            std::fflush(stdout);
            _exit(stopped_status);
        }
    }
}

} // namespace iganet
