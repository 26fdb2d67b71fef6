#pragma once

#include "iganet/study/findings.h"
#include "iganet/study/sensors.h"
#include "iganet/study/uncertainty.h"

namespace iganet::study {

/// The root mean square of some values of Sensors, each as a share of its field's spread.
double relative_misfit(const Measurements& measurements, const Vector& values);

/// `fits` are distinct minima of the values of `sensors`. The first is the lowest, and has this
/// `uncertainty`.
Findings describe_fit(const Problem& problem, const Unknowns& unknowns, const Sensors& sensors,
                      const std::vector<LocalModel>& fits, const Uncertainty& uncertainty);

} // namespace iganet::study
