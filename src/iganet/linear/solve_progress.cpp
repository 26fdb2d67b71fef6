#include "iganet/linear/solve_progress.h"

#include <spdlog/spdlog.h>

namespace iganet {
namespace {

/// Between two lines there are at least so many seconds, and this share of the time so far.
constexpr double min_line_seconds = 2;
constexpr double min_line_share = 0.2;

SolveProgress*& innermost() {
    thread_local SolveProgress* progress = nullptr; // NOLINT(misc-const-correctness)
    return progress;
}

} // namespace

SolveProgress::SolveProgress(std::function<std::string()> stage)
    : stage_(std::move(stage)), outer_(std::exchange(innermost(), this)), due_(min_line_seconds) {}

SolveProgress::~SolveProgress() { innermost() = outer_; }

void SolveProgress::show(const std::function<std::string()>& status, bool long_wait) {
    SolveProgress* outermost = innermost();
    while (outermost != nullptr && outermost->outer_ != nullptr) {
        outermost = outermost->outer_;
    }
    const double now = outermost == nullptr ? 0 : outermost->watch_.seconds();
    if (outermost == nullptr || (now < outermost->due_ && !long_wait)) {
        return;
    }
    outermost->due_ = now + std::max(min_line_seconds, min_line_share * now);
    std::string line = status();
    for (const SolveProgress* scope = innermost(); scope != nullptr; scope = scope->outer_) {
        line.insert(0, scope->stage_() + ", ");
    }
    spdlog::info("{:5.0f} s  {}", now, line);
}

} // namespace iganet
