#pragma once

#include "iganet/solve/newton.h"

namespace iganet {

/// [case]: whether a solid's equilibrium is unstable, as past a buckling load. Newton's method
/// finds those as readily as the stable ones. False for other problems.
at::Tensor is_unstable(const Newton& newton, const at::Tensor& coefficients);

} // namespace iganet
