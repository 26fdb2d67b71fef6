#pragma once

namespace iganet::limits {

/// Nodes, elements, entities or names of a Gmsh file.
inline constexpr int mesh_entries = 6'000'000;
/// For all runs of Gmsh on one file.
inline constexpr int gmsh_seconds = 300;

} // namespace iganet::limits
