#pragma once

#include "iganet/physics/parameters.h"

namespace iganet {

/// Cases `first`, `first` + 1, … of an endless sequence to interpolate between. They are evenly
/// spaced, but closer near the ends of the ranges, where an interpolant has neighbours on one side
/// only. Functions and shapes are random draws.
CaseTable design_cases(const Parameters& parameters, std::uint64_t seed, std::int64_t first,
                       std::int64_t cases);

/// draw_cases(), on all threads.
CaseTable draw_on_threads(const Parameters& parameters, const Draws& draws, std::int64_t first,
                          std::int64_t cases, int outer_every = 0);

} // namespace iganet
