#include "iganet/config/geometry_file.h"

#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"

namespace iganet {

std::string load_geometry_file(const Node& geometry, const std::filesystem::path& folder) {
    const Node file = geometry.at("file");
    std::filesystem::path path = folder / file.text();
    if (std::error_code ignored; !exists(path, ignored)) {
        path = folder / replace_all(file.text(), "\\", "/"); // as written on Windows
    }
    return file.blame([&] { return read_text(path, limits::geometry_bytes); });
}

Geometry read_geometry_file(const Node& /*geometry*/, std::string_view text) {
    return read_geometry(text);
}

} // namespace iganet
