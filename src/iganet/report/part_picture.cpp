#include "iganet/report/part_picture.h"

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/plot/part_plot.h"
#include "iganet/report/page.h"
#include "iganet/report/sections.h"

namespace iganet {
namespace {

std::string extension_of(const std::filesystem::path& path) {
    return lower_case(path.extension().string());
}

Json groups_and_names(const std::vector<PartModel::Group>& groups,
                      const std::vector<PartModel::Name>& names) {
    Json json = {{"groups", Json::array()}, {"names", Json::array()}};
    for (const auto& [label, colour] : groups) {
        json["groups"].push_back({{"label", label}, {"colour", colour}});
    }
    for (const auto& [text, members] : names) {
        json["names"].push_back({{"text", text}, {"groups", members}});
    }
    return json;
}

/// As part/part.js reads it.
Json part_data(const PartModel& model, const Heading& heading) {
    std::vector<double> points;
    std::vector<double> pieces;
    for (const PartModel::Piece& piece : model.pieces) {
        for (const Position& point : piece.points) {
            points.insert(points.end(), point.begin(), point.end());
        }
        pieces.insert(pieces.end(), {1.0 * count(piece.points), 1.0 * piece.columns,
                                     1.0 * piece.face, 1.0 * piece.zone, piece.radius()});
    }
    Packer packer;
    return {{"title", heading.title},
            {"subtitle", heading.subtitle},
            {"dimension", model.dimension},
            {"is_solid", model.is_solid},
            {"centre", model.centre},
            {"units", model.units},
            {"face", groups_and_names(model.faces, model.side_names)},
            {"zone", groups_and_names(model.zones, model.region_names)},
            {"points", packer.array(at::tensor(points, at::kDouble), at::kFloat)},
            {"pieces", packer.array(at::tensor(pieces, at::kDouble), at::kFloat)}};
}

} // namespace

bool names_part_picture(const std::filesystem::path& path) {
    // The name of a folder may have a dot too, as in runs/v1.2.
    static const std::set<std::string> others = {
        ".avif", ".bmp",  ".dxf", ".emf",    ".eps", ".gif", ".glb", ".gltf",
        ".jpeg", ".jpg",  ".obj", ".pdf",    ".ply", ".ps",  ".stl", ".svg",
        ".tif",  ".tiff", ".vtk", ".vtkhdf", ".vtu", ".webp"};
    const std::string extension = extension_of(path);
    if (std::error_code ignored; is_directory(path, ignored)) {
        return false;
    }
    if (others.contains(extension)) {
        throw InputError(fmt::format(
            "a part cannot be drawn as {}; the name must end in .png or .html", extension));
    }
    if (extension == ".png") {
        require_drawing();
    }
    return extension == ".png" || extension == ".html" || extension == ".htm";
}

void write_part_picture(const std::filesystem::path& path, const Geometry& geometry,
                        const std::vector<double>& parameters, const std::string& title,
                        const std::string& in_case) {
    require_writable(path);
    const PartModel model = model_part(geometry, parameters);
    const Heading heading{
        title + in_case, model.remark + (geometry.is_axisymmetric ? "; axisymmetric about y" : "")};
    write_file(path, extension_of(path) == ".png"
                         ? render_png(plot_part(model, heading))
                         : part_page(inert_json(part_data(model, heading))));
}

} // namespace iganet
