#pragma once

#include "iganet/backend/bands.h"

namespace iganet {

BandSolver simd_band_solver(const BandShape& shape, at::ScalarType type);

} // namespace iganet
