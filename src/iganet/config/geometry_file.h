#pragma once

#include <filesystem>

#include "iganet/config/node.h"
#include "iganet/geometry/geometry.h"

namespace iganet {

/// What a checkpoint keeps of the file that the section "geometry" names: text, for which neither
/// the file nor another program is needed later.
std::string load_geometry_file(const Node& geometry, const std::filesystem::path& folder);

/// The patches of that text, unless it is a drawing.
Geometry read_geometry_file(const Node& geometry, std::string_view text);

} // namespace iganet
