#pragma once

#include "iganet/io/study/findings.h"
#include "iganet/io/study/goals.h"

namespace iganet::study {

/// Finds the unknowns with the best objective among those that meet the bounds. The network
/// searches, and the solver finishes and judges.
Findings design(const Responder& responder, const Goals& goals, std::uint64_t seed);

} // namespace iganet::study
