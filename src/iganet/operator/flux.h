#pragma once

#include "iganet/operator/quantities.h"

namespace iganet {

/// The consistent flux through some sides. Where a condition gives it, that is integrated.
/// Elsewhere it is the reaction: the residual of the functions on those sides. So the fluxes
/// through all sides balance the sources to rounding.
Functional compile_flux(const Discretisation& discretisation, const Quantity& quantity);

} // namespace iganet
