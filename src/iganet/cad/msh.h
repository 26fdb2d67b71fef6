#pragma once

#include "iganet/cad/element_mesh.h"

/// Gmsh's mesh files.
namespace iganet {

/// Of version 2.2 or 4.1, in ASCII or binary. Errors name the line or the byte.
ElementMesh read_msh(std::string_view bytes, MeshNotes& notes);

/// Version 2.2 in ASCII, which read_msh() turns into the same mesh.
std::string msh_text(const ElementMesh& mesh);

} // namespace iganet
