#include "iganet/linear/stop_reason.h"

#include <cmath>
#include <map>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"

namespace iganet {
namespace {

std::string_view name_of(StopReason reason) {
    switch (reason) {
    case StopReason::converged: return "converged";
    case StopReason::estimated: return "estimated";
    case StopReason::stagnated: return "stagnated";
    case StopReason::max_krylov_steps: return "max_krylov_steps";
    case StopReason::max_newton_steps: return "max_newton_steps";
    case StopReason::line_search_failed: return "line_search_failed";
    case StopReason::not_finite: return "not_finite";
    case StopReason::integration_failed: return "integration_failed";
    }
    return {};
}

} // namespace

at::Tensor reasons_like(const at::Tensor& like, StopReason reason) {
    return at::full({like.size(0)}, static_cast<int>(reason), like.options().dtype(at::kByte));
}

at::Tensor with_reason(const at::Tensor& reasons, const at::Tensor& cases, StopReason reason) {
    return reasons.masked_fill(cases, static_cast<int>(reason));
}

at::Tensor has_reason(const at::Tensor& reasons, StopReason reason) {
    return reasons == static_cast<int>(reason);
}

at::Tensor reasons_for(const at::Tensor& estimates, double tolerance, StopReason failure) {
    const at::Tensor reasons = std::isfinite(tolerance)
                                   ? with_reason(reasons_like(estimates, StopReason::converged),
                                                 estimates > tolerance, StopReason::stagnated)
                                   : reasons_like(estimates, StopReason::estimated);
    return with_reason(reasons, estimates.isnan(), failure);
}

bool logs_solves() { return spdlog::should_log(spdlog::level::debug); }

void log_solve(std::string_view what, const at::Tensor& reasons, const at::Tensor& steps,
               const at::Tensor& estimates) {
    std::map<StopReason, std::int64_t> cases;
    for (const double reason : to_vector(reasons)) {
        ++cases[static_cast<StopReason>(std::lround(reason))];
    }
    std::vector<std::string> parts;
    for (const auto& [reason, number] : cases) {
        parts.push_back(fmt::format("{} {}", number, name_of(reason)));
    }
    double largest = NAN;
    for (const double estimate : to_vector(estimates)) {
        largest = std::fmax(largest, estimate);
    }
    spdlog::debug("{}: {}; up to {}{}", what, join(parts),
                  counted(steps.max().item<std::int64_t>(), "step"),
                  std::isnan(largest) ? "" : fmt::format(", largest estimate {:.2e}", largest));
}

} // namespace iganet
