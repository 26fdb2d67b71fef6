#pragma once

#include "iganet/cad/element_mesh.h"
#include "iganet/geometry/geometry.h"

namespace iganet {

/// Throws an InputError if patches_of() would make too many.
void require_few_patches(const ElementMesh& mesh);

/// Bezier patches with exactly the shape of the elements, and the names of their groups. A mesh of
/// quadrilaterals or hexahedra has a patch for each element; any other, for each corner of each.
Geometry patches_of(const ElementMesh& mesh);

} // namespace iganet
