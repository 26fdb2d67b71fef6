#pragma once

#include <filesystem>

#include "iganet/geometry/geometry.h"

namespace iganet {

/// Whether a name is meant for a picture, and not for a folder. Throws an InputError if that is in
/// a format which cannot be drawn.
bool names_part_picture(const std::filesystem::path& path);

/// A .png or an .html file of a connected geometry in one case, with the names of its sides and
/// regions. `in_case` is " for r = 0.3", or nothing.
void write_part_picture(const std::filesystem::path& path, const Geometry& geometry,
                        const std::vector<double>& parameters, const std::string& title,
                        const std::string& in_case);

} // namespace iganet
