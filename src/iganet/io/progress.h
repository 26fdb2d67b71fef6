#pragma once

#include <string>

#include "iganet/base/stopwatch.h"

namespace iganet {

/// "4.2 s", "3 min 05 s".
std::string format_seconds(double seconds);

/// A bar on standard error if that is a terminal, and otherwise a plain line now and then. It is
/// silent when the log is.
class Progress {
public:
    /// `share` is what was done before now.
    explicit Progress(double share = 0);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    /// `share` runs from 0 to 1.
    void show(double share, const std::string& status);

private:
    Stopwatch watch_;
    bool terminal_;
    double first_share_;
    double shown_share_;
    double shown_at_ = 0;
    bool drawn_ = false;
};

} // namespace iganet
