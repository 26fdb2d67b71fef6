#pragma once

#include "iganet/cad/element_mesh.h"

namespace iganet {

/// Turns all cells of each piece the same way: that with a positive volume, unless the mesh is a
/// surface in space. Returns how many it has turned.
int orient_cells(ElementMesh& mesh);

/// Orients the cells, and mends those whose Jacobian falls below the share `least` of its mean:
/// by moving inner nodes, else by straightening edges, else by halving a quadrilateral. Throws an
/// InputError that names a cell if that fails. Returns how far the boundary has moved, and warns if
/// that is beyond `tolerated_shift`.
double mend_cells(ElementMesh& mesh, double least, MeshNotes& notes, double tolerated_shift = 0);

} // namespace iganet
