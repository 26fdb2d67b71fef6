#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// The equations of an ODE solved for dt() of each component, field after field. None if they are
/// not linear in those, if one is algebraic, or if a parameter is a function.
std::optional<std::vector<Expr>> explicit_rates(const Problem& problem);

} // namespace iganet
