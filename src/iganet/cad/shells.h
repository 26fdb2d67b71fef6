#pragma once

#include <set>

#include "iganet/cad/element_mesh.h"

namespace iganet {

/// The CAD faces of a closed surface.
using Shell = std::set<int>;

/// The solids that a mesh of triangles bounds: of each its outer shell, and then its cavities.
/// Throws an InputError if an open surface lies inside one.
std::vector<std::vector<Shell>> enclosed_solids(ElementMesh surface);

} // namespace iganet
