#pragma once

#include "iganet/study/findings.h"
#include "iganet/study/goals.h"

namespace iganet::study {

/// Finds the unknowns with the best objective among those that meet the bounds. The network
/// searches, and the solver finishes and judges.
Findings design(const ForwardModel& forward, const Goals& goals, std::uint64_t seed);

} // namespace iganet::study
