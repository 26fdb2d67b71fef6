#include "iganet/io/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

} // namespace

std::string format_seconds(double seconds) {
    if (seconds < 59.95) {
        return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : 1);
    }
    const long long whole = std::llround(seconds);
    return whole < 3600 ? fmt::format("{} min {:02} s", whole / 60, whole % 60)
                        : fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Progress::Progress(double share)
    : terminal_(isatty(STDERR_FILENO) != 0), first_share_(share), shown_share_(share) {}

Progress::~Progress() {
    if (drawn_) {
        std::fwrite(clear_line.data(), 1, clear_line.size(), stderr);
    }
}

void Progress::show(double share, const std::string& status) {
    const double now = watch_.seconds();
    const double waited = now - shown_at_;
    const bool new_tenth = std::floor(10 * share) != std::floor(10 * shown_share_);
    const bool due = terminal_ ? waited > 0.1 : (new_tenth && waited > 0.1) || waited > 60;
    if (!due || !spdlog::should_log(spdlog::level::info)) {
        return;
    }
    shown_at_ = now;
    shown_share_ = share;
    std::string line = fmt::format("{:3.0f}%  {}", std::floor(100 * share), status);
    if (share > first_share_ && share < 1) {
        line +=
            fmt::format("  {} left", format_seconds(now * (1 - share) / (share - first_share_)));
    }
    if (!terminal_) {
        spdlog::info(line);
        return;
    }
    constexpr int width = 16;
    line = fmt::format("[{:-<{}}] {}", std::string(static_cast<std::size_t>(share * width), '#'),
                       width, line);
    fmt::print(stderr, "{}{}", clear_line, line.substr(0, terminal_columns() - 1));
    drawn_ = true;
}

} // namespace iganet
