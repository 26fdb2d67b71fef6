#include "iganet/cad/brep.h"

#include <set>
#include <utility>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/cad/brep_model.h"
#include "iganet/cad/element_jacobian.h"
#include "iganet/cad/length_unit.h"
#include "iganet/cad/mending.h"
#include "iganet/cad/mesh_patches.h"

namespace iganet {
namespace {

/// Elements around a full circle at the default size; Gmsh makes at least 6. The next is tried
/// where one adds more than so many cells.
constexpr std::array elements_per_circle = {14, 10, 7, 0};
constexpr std::array usual_cells = {2000, 5000, 20'000, limits::patches};
constexpr double most_per_circle = 48;
/// Sheets can afford so many times more.
constexpr double sheet_fineness = 2;
/// A mesh that fails is made again with these shares of the size. So is one of few cells whose
/// mending has moved the boundary by over this share of the walls' thickness, or of an element.
constexpr std::array refinements = {1.0, 0.7, 0.5, 0.35, 0.25};
constexpr int few_cells = 5000;
constexpr double tolerated_shift_share = 0.05;
/// Gmsh puts the middles of edges on the faces, whatever that does to an element.
constexpr double least_cad_jacobian = 0.02;
/// A mesh that misses the part's volume by more gets a warning.
constexpr double tolerated_volume_error = 0.01;

/// From the elements that Gmsh makes in a square and in a cube of that size.
double expected_cells(const BrepModel& model, double size) {
    return std::max(2.3 * model.area() / (size * size), 4.5 * model.volume() / std::pow(size, 3));
}

/// Curves get finer and coarser with the size, so that it governs all of the error.
ElementMesh mesh_within_budget(const BrepModel& model, double size) {
    const double fineness =
        (model.solids().empty() ? sheet_fineness : 1) * model.default_size() / size;
    const double scale = std::max(1.0, fineness * fineness);
    for (int step = 0;; ++step) {
        const double around = fineness * elements_per_circle.at(step);
        ElementMesh mesh =
            model.mesh(size, static_cast<int>(std::lround(std::min(around, most_per_circle))));
        const double budget = scale * usual_cells.at(step) + expected_cells(model, size);
        if (count(mesh.cells) <= std::min(budget, limits::patches / 4.0) ||
            step + 1 == count(usual_cells)) {
            return mesh;
        }
    }
}

struct MendedMesh {
    ElementMesh mesh;
    MeshNotes notes;
    bool keeps_shape = false;
};

/// In the file's unit.
MendedMesh mended(ElementMesh mesh, const BrepModel& model, double size, const LengthUnit& unit) {
    require_few_patches(mesh);
    for (Point& node : mesh.nodes) {
        std::ranges::for_each(node, [&](double& value) { value /= unit.millimetres; });
    }
    const double thickness = model.solids().empty() ? size : 2 * model.volume() / model.area();
    const double tolerated = tolerated_shift_share * std::min(size, thickness) / unit.millimetres;
    MendedMesh result{std::move(mesh)};
    orient_cells(result.mesh);
    result.keeps_shape =
        mend_cells(result.mesh, least_cad_jacobian, result.notes, tolerated) <= tolerated;
    result.notes.remarks.push_back(fmt::format("Gmsh {} made {} up to a size of {:.3g}, in {}",
                                               model.gmsh().version(), result.mesh.count_cells(),
                                               size / unit.millimetres, unit.name()));
    return result;
}

ElementMesh sound_mesh(const BrepModel& model, const BrepOptions& options, const LengthUnit& unit,
                       MeshNotes& notes) {
    const double size =
        options.mesh_size ? *options.mesh_size * unit.millimetres : model.default_size();
    limits::require(std::round((model.solids().empty() ? 3 : 4) * expected_cells(model, size)),
                    limits::patches, "patches or so at this geometry.mesh_size");
    std::optional<MendedMesh> best;
    std::string first_fault;
    for (const double share : refinements) {
        try {
            best = mended(mesh_within_budget(model, share * size), model, share * size, unit);
            if (share < 1) {
                best->notes.remarks.back() += ", after coarser ones were unsound";
            }
            if (best->keeps_shape || count(best->mesh.cells) > few_cells) {
                break;
            }
        } catch (const InputError& error) {
            first_fault = first_fault.empty() ? error.what() : first_fault;
            if (!model.gmsh().has_time()) {
                break;
            }
        }
    }
    if (!best) {
        throw InputError(first_fault);
    }
    std::ranges::move(best->notes.remarks, std::back_inserter(notes.remarks));
    std::ranges::move(best->notes.warnings, std::back_inserter(notes.warnings));
    return std::move(best->mesh);
}

/// Of tetrahedra, by the rule of five points that is exact for their cubic Jacobians.
double volume_of(const ElementMesh& mesh) {
    constexpr double sixth = 1.0 / 6;
    const std::vector<Point> points = {{0.25, 0.25, 0.25},
                                       {sixth, sixth, sixth},
                                       {0.5, sixth, sixth},
                                       {sixth, 0.5, sixth},
                                       {sixth, sixth, 0.5}};
    const ElementJacobians jacobians(mesh, points);
    double volume = 0;
    for (const MeshElement& cell : mesh.cells) {
        double weight = -0.8;
        for (const auto& sample : jacobians.samples(cell, {})) {
            volume += sixth * std::exchange(weight, 0.45) * sample.determinant;
        }
    }
    return volume;
}

void require_whole(const BrepModel& model, const ElementMesh& mesh) {
    std::vector<int> all;
    std::set<int> meshed;
    for (const MeshElement& cell : mesh.cells) {
        meshed.insert(mesh.dimension() == 3 ? cell.entity : 0);
    }
    for (const auto& [tag, solid] : model.solids()) {
        all.push_back(tag);
        if (!meshed.contains(tag)) {
            throw InputError(fmt::format("Gmsh leaves solid {} empty", model.list_solids({tag})));
        }
    }
    const std::vector<std::vector<int>> pieces = mesh.pieces();
    if (all.size() > 1 && pieces.size() > 1) {
        throw InputError(fmt::format(
            "nothing joins solid {} to solid {}; let them touch in a face, "
            "or choose one with geometry.part: {}",
            model.list_solids({mesh.cells[pieces[0][0]].entity}),
            model.list_solids({mesh.cells[pieces[1][0]].entity}), model.list_solids(all)));
    }
}

/// Solids with one name are a group together, and each is also one with its number.
void name_solids(const BrepModel& model, ElementMesh& mesh) {
    std::map<std::string, std::vector<int>> by_name;
    for (const auto& [tag, solid] : model.solids()) {
        by_name[solid.name.empty() ? fmt::format("solid{}", solid.number) : solid.name].push_back(
            tag);
    }
    std::map<int, std::vector<int>> groups;
    const auto add_group = [&](const std::string& name, const std::vector<int>& tags) {
        const int group = count(mesh.group_names) + 1;
        mesh.group_names[{3, group}] = name;
        std::ranges::for_each(tags, [&](int tag) { groups[tag].push_back(group); });
    };
    for (const auto& [name, tags] : by_name) {
        add_group(name, tags);
        for (int i = 0; tags.size() > 1 && i < count(tags); ++i) {
            add_group(fmt::format("solid{}", model.solids().at(tags[i]).number), {tags[i]});
        }
    }
    for (MeshElement& cell : mesh.cells) {
        cell.groups = groups[cell.entity];
    }
}

} // namespace

ElementMesh mesh_brep(std::string_view text, GeometryFormat format, const BrepOptions& options,
                      MeshNotes& notes) {
    const std::string records = format == GeometryFormat::iges ? iges_in_columns(text) : "";
    text = format == GeometryFormat::iges ? records : text;
    const LengthUnit unit =
        format == GeometryFormat::step ? unit_of_step(text) : unit_of_iges(text);
    const BrepModel model(text, format, options.part, notes);
    ElementMesh mesh;
    try {
        mesh = sound_mesh(model, options, unit, notes);
    } catch (const InputError& error) {
        if (format == GeometryFormat::iges && !model.solids().empty()) {
            throw InputError(fmt::format("{}; if it can be had as STEP, take that", error.what()));
        }
        throw;
    }
    if (model.solids().empty()) {
        if (options.part) {
            mesh.keep_piece(*options.part);
        }
        return mesh;
    }
    require_whole(model, mesh);
    name_solids(model, mesh);
    const double error = volume_of(mesh) * std::pow(unit.millimetres, 3) / model.volume() - 1;
    notes.remarks.back() +=
        fmt::format("; their volume is the part's to {:.3f}%", 100 * std::abs(error));
    if (std::abs(error) > tolerated_volume_error) {
        notes.warnings.push_back(
            fmt::format("the mesh misses the part's volume by {:.2g}%; lower geometry.mesh_size",
                        100 * std::abs(error)));
    }
    return mesh;
}

} // namespace iganet
