#pragma once

#include "iganet/geometry/geometry.h"

namespace iganet {

/// A readable summary of a connected geometry in one case: its patches, interfaces and outer sides.
std::string describe(const Geometry& geometry, const std::vector<double>& parameters);

} // namespace iganet
