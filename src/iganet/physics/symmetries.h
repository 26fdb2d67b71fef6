#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// Whether shifting or turning the domain only shifts or turns the solution, so that the metric
/// says all of a shape.
bool is_isotropic(const Problem& problem);

/// Lets training vary the shapes of a family in the ways that leave the problem as it is.
void augment_shapes(Problem& problem);

} // namespace iganet
