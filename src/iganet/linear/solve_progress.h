#pragma once

#include <functional>
#include <string>

#include "iganet/base/stopwatch.h"

namespace iganet {

/// While one lives, a solve on its thread that takes long logs a line now and then. One within
/// another goes by the clock of the outer.
class SolveProgress {
public:
    /// `stage` starts each line.
    explicit SolveProgress(std::function<std::string()> stage);
    SolveProgress(const SolveProgress&) = delete;
    SolveProgress& operator=(const SolveProgress&) = delete;
    ~SolveProgress();

    /// Asks for the `status` only if a line is due, as it is at once before a `long_wait`.
    static void show(const std::function<std::string()>& status, bool long_wait = false);

private:
    std::function<std::string()> stage_;
    SolveProgress* outer_;
    Stopwatch watch_;
    double due_;
};

} // namespace iganet
