#pragma once

#include "iganet/io/study/findings.h"
#include "iganet/io/study/responder.h"
#include "iganet/io/study/sensors.h"

namespace iganet::study {

/// Finds the unknowns that best explain the measurements. The network searches and the solver
/// corrects; with a `tolerance`, until its steps are below that.
Findings fit(const Responder& responder, const Sensors& sensors, std::optional<double> tolerance,
             std::uint64_t seed);

} // namespace iganet::study
