#include "iganet/cad/formats.h"

#include <algorithm>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/base/text_lines.h"
#include "iganet/geometry/readers.h"

namespace iganet {
namespace {

struct ForeignFormat {
    std::string_view name;
    std::string_view extensions;
    /// How its files start, if that tells them from all that we read.
    std::string_view signature;
    std::string_view advice;
};

constexpr std::string_view export_step = "export the part from its CAD program as STEP";
constexpr std::string_view only_facets =
    "it holds only the facets of a surface. Export the part from its CAD program as STEP, or mesh "
    "it in Gmsh and save a .msh file";
constexpr std::string_view through_gmsh = R"(convert it with "gmsh FILE -save -o part.msh")";
constexpr std::string_view through_meshio =
    R"(convert it with "meshio convert FILE part.msh --output-format gmsh22")";
constexpr std::string_view unpack_first = "unpack it first";

const std::vector<ForeignFormat>& foreign_formats() {
    static const std::vector<ForeignFormat> formats = {
        {"STL", ".stl", "solid ", only_facets},
        {"Wavefront OBJ", ".obj", "", only_facets},
        {"PLY", ".ply", "ply", only_facets},
        {"OFF", ".off", "", only_facets},
        {"3MF", ".3mf", "", only_facets},
        {"AMF", ".amf", "", only_facets},
        {"glTF", ".gltf .glb", "glTF", only_facets},
        {"VRML", ".wrl .vrml .x3d", "#VRML", only_facets},
        {"COLLADA", ".dae", "", only_facets},
        {"FBX", ".fbx", "", only_facets},
        {"Blender", ".blend", "BLENDER", only_facets},
        {"DWG", ".dwg", "AC10", "save a drawing as DXF, or export a solid as STEP"},
        {"SVG", ".svg", "", "save the outline as DXF, as Inkscape can"},
        {"PDF", ".pdf", "%PDF-", "export the drawing from its CAD program as DXF"},
        {"Parasolid", ".x_t .x_b .xmt_txt .xmt_bin", "**ABCDEFGHIJ", export_step},
        {"ACIS", ".sat .sab", "", export_step},
        {"SolidWorks", ".sldprt .sldasm .slddrw", "", export_step},
        {"Rhino 3DM", ".3dm", "3D Geometry File Format", export_step},
        {"CATIA", ".catpart .catproduct .3dxml", "V5_CFV2", export_step},
        {"Inventor", ".ipt .iam", "", export_step},
        {"NX or Creo", ".prt .asm", "", export_step},
        {"Solid Edge", ".par .psm", "", export_step},
        {"Fusion", ".f3d .f3z", "", export_step},
        {"FreeCAD", ".fcstd", "", export_step},
        {"OpenSCAD", ".scad", "", "export it as DXF, or as STEP through FreeCAD"},
        {"SketchUp", ".skp", "", export_step},
        {"JT", ".jt", "", export_step},
        {"IFC", ".ifc", "", export_step},
        {"OpenCASCADE BREP", ".brep .brp", "DBRep_DrawableShape",
         R"(convert it with "gmsh FILE -0 -o part.step")"},
        {"Gmsh script", ".geo", "",
         R"(a script can run any command, so mesh it yourself: "gmsh FILE -3 -order 2 -o part.msh")"},
        {"Gmsh version 1", "", "$NOD", through_gmsh},
        {"Abaqus or CalculiX", ".inp", "*Heading", through_meshio},
        {"VTK", ".vtk .vtu .vtp .vts .pvtu", "# vtk DataFile", through_meshio},
        {"XDMF", ".xdmf .xmf", "", through_meshio},
        {"Exodus", ".e .exo .ex2", "", through_meshio},
        {"SU2", ".su2", "NDIME=", through_meshio},
        {"Netgen", ".vol", "mesh3d", through_meshio},
        {"Fluent", ".cas", "(0 ", through_meshio},
        {"Nastran", ".nas .bdf", "", through_gmsh},
        {"I-deas universal", ".unv", "", through_gmsh},
        {"Salome MED", ".med", "", through_gmsh},
        {"Medit", ".mesh .meshb", "MeshVersionFormatted", through_gmsh},
        {"CGNS", ".cgns", "", through_gmsh},
        {"Ansys", ".cdb .agdb .scdoc", "", export_step},
        {"COMSOL", ".mph .mphtxt .mphbin", "", export_step},
        {"gzip", ".gz .stpz", "\x1f\x8b", unpack_first},
        {"ZIP", ".zip", "PK\x03\x04", unpack_first}};
    return formats;
}

/// The first bytes without a byte-order mark, blanks, or the zeros of UTF-16.
std::string start_of(std::string_view bytes) {
    std::string start(bytes.substr(0, 4096));
    std::erase(start, '\0');
    return start.erase(0, start.find_first_not_of("\xef\xbb\xbf\xfe\xff \t\r\n"));
}

/// Its first record ends with "S" and the number 1, from column 73.
bool is_iges(std::string_view bytes) {
    return bytes.size() > 80 &&
           (bytes.substr(72, 8) == "S0000001" || bytes.substr(72, 8) == "S      1");
}

/// Spline files may have any name.
bool holds_splines(std::string_view bytes) {
    try {
        read_geometry(decode_text(std::string(bytes)));
        return true;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

GeometryFormat format_of(const std::filesystem::path& path, std::string_view bytes) {
    const std::string extension = lower_case(path.extension().string());
    const std::string start = start_of(bytes);
    const auto is_named = [&](std::string_view extensions) {
        return std::ranges::count(words(extensions), extension) > 0;
    };
    if (start.starts_with("$MeshFormat") || start.starts_with("$Comments")) {
        return GeometryFormat::msh;
    }
    if (start.starts_with("ISO-10303-21") && !is_named(".ifc")) {
        return GeometryFormat::step;
    }
    if (is_iges(bytes)) {
        return GeometryFormat::iges;
    }
    auto foreign = std::ranges::find_if(foreign_formats(), is_named, &ForeignFormat::extensions);
    if (foreign == foreign_formats().end()) {
        foreign = std::ranges::find_if(foreign_formats(), [&](const ForeignFormat& format) {
            return !format.signature.empty() && start.starts_with(format.signature);
        });
    }
    const GeometryFormat named = is_named(".dxf")         ? GeometryFormat::dxf
                                 : is_named(".msh")       ? GeometryFormat::msh
                                 : is_named(".step .stp") ? GeometryFormat::step
                                 : is_named(".iges .igs") ? GeometryFormat::iges
                                                          : GeometryFormat::splines;
    const bool is_foreign = foreign != foreign_formats().end();
    if ((!is_foreign && named == GeometryFormat::splines) || holds_splines(bytes)) {
        return GeometryFormat::splines;
    }
    if (is_foreign) {
        throw InputError(fmt::format("{} files are not read; {}", foreign->name, foreign->advice));
    }
    return named;
}

} // namespace iganet
