#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// Whether the problem is invariant under translations and rotations, so that it depends on the
/// shape only through the metric tensor.
bool is_isotropic(const Problem& problem);

/// Data augmentation: lets training vary the shapes in ways that leave the problem invariant.
void augment_shapes(Problem& problem);

} // namespace iganet
