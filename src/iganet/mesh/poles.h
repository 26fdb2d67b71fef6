#pragma once

#include "iganet/mesh/formula_bounds.h"
#include "iganet/mesh/patch_window.h"
#include "iganet/mesh/survey.h"

namespace iganet {

/// Tiny stretches around the points and the parametric lines at which a formula grows without
/// bound, as 1/sqrt(x) does. Some are found of those along a curve.
std::vector<Stretch> find_poles(const FormulaBounds& bounds, const PatchWindow& window);

} // namespace iganet
