/// Adaptive quadrature. It splits elements along whole parametric lines, so that the kernels keep
/// their tensor-product grids.
#pragma once

#include "iganet/mesh/features.h"

namespace iganet {

/// Adds to the cuts of `resolution` what it takes to integrate some terms on `meshes`, in all cases
/// of the family, or else to its shortfalls.
void add_cuts(const std::vector<Features>& features, const std::vector<TensorBasis>& meshes,
              const FamilyBounds& family, Resolution& resolution);

} // namespace iganet
