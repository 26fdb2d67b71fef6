#pragma once

#include <filesystem>

#include "iganet/physics/functions_of_space.h"

namespace iganet {

/// Which cases a user asks for.
struct CaseRequest {
    std::vector<std::string> assignments; ///< NAME=VALUE
    std::filesystem::path table;
    std::int64_t sample = 0;
    std::uint64_t seed = 0;
    std::vector<std::string> geometry; ///< files, each of which gets all the cases
};

/// Logs which parameters take the middle of their range, and warns of those outside it.
/// `formulas` receives those of the functions. The problem already has the shapes of the request.
CaseTable gather_cases(const Problem& problem, const CaseRequest& request,
                       FunctionFormulas* formulas = nullptr);

} // namespace iganet
