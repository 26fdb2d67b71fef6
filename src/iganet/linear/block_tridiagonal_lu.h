#pragma once

#include "iganet/linear/factoriser.h"
#include "iganet/space/level_structure.h"

namespace iganet {

/// Dense block LU of a matrix that is block tridiagonal in `levels` of its unknowns. The factors
/// stay on the device, and their solves never wait for it. That is what training on a GPU needs,
/// and a build without MUMPS has nothing else.
Factoriser block_tridiagonal_factoriser(const SparseMatrix& pattern, const LevelStructure& levels,
                                        const at::Device& device);

} // namespace iganet
