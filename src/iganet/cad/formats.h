#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace iganet {

enum class GeometryFormat : std::uint8_t { splines, dxf, msh, step, iges };

/// By the content of a file, or else by its name; G+Smo and GeoPDEs are what remains. Throws an
/// InputError that names a known format which is not read, and says what to do instead.
GeometryFormat format_of(const std::filesystem::path& path, std::string_view bytes);

} // namespace iganet
