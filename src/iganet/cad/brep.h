#pragma once

#include <optional>

#include "iganet/cad/element_mesh.h"
#include "iganet/cad/formats.h"

namespace iganet {

struct BrepOptions {
    /// Which solid, or which piece of a file of sheets, from 1.
    std::optional<int> part;
    /// In the file's unit.
    std::optional<double> mesh_size;
};

/// Has Gmsh mesh the solids of a STEP or IGES file, or else its sheets, with sound elements of the
/// second order, in the file's own unit. Each solid is a physical group.
ElementMesh mesh_brep(std::string_view text, GeometryFormat format, const BrepOptions& options,
                      MeshNotes& notes);

} // namespace iganet
