#include "interruptions.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include <fmt/format.h>

#include "iganet/base/files.h"
#include "iganet/base/launcher.h"

namespace iganet {
namespace {

constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
constexpr double seconds_of_grace = 5;

std::atomic<bool> signalled = false;

void end_tidily(int signal) {
    remove_unfinished_files();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void request_stop(int signal) {
    signalled = true;
    // A second Ctrl-C does not wait. Slurm sends the other signals more than once.
    if (signal == SIGINT) {
        std::signal(SIGINT, end_tidily);
    }
}

double seconds_to_deadline() {
    const double left = seconds_left_in_job().value_or(HUGE_VAL);
    return left - std::clamp(left / 10, 3.0, 60.0);
}

} // namespace

void tidy_up_on_signals() {
    for (const int signal : stop_signals) {
        struct sigaction present{};
        if (sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL) {
            std::signal(signal, end_tidily);
        }
    }
}

Interruptions::Interruptions()
    : seconds_to_deadline_(seconds_to_deadline()),
      watchdog_([this](const std::stop_token& stop) { watch(stop); }) {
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
        } else if (unheeded.seconds() > seconds_of_grace) {
            remove_unfinished_files();
            fmt::print("Stopped with nothing new to save; run the same command with --resume to "
                       "go on.\n");
            std::fflush(stdout);
            _exit(stopped_status);
        }
    }
}

} // namespace iganet
