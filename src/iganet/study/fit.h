#pragma once

#include "iganet/study/findings.h"
#include "iganet/study/forward_model.h"
#include "iganet/study/sensors.h"

namespace iganet::study {

/// Finds the unknowns that best explain the measurements. The network searches and the solver
/// corrects; with a `tolerance`, until its steps are below that.
Findings fit(const ForwardModel& forward, const Sensors& sensors, std::optional<double> tolerance,
             std::uint64_t seed);

} // namespace iganet::study
