#pragma once

#include <filesystem>

#include "iganet/physics/problem.h"

namespace iganet {

/// Which cases a user asks for.
struct CaseRequest {
    std::vector<std::string> assignments; ///< NAME=VALUE
    std::filesystem::path table;
    std::int64_t sample = 0;
    std::uint64_t seed = 0;
};

/// Logs which parameters take the middle of their range, and warns of those outside it.
CaseTable gather_cases(const Problem& problem, const CaseRequest& request);

} // namespace iganet
