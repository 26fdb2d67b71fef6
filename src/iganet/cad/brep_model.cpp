#include "iganet/cad/brep_model.h"

#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/base/text_lines.h"
#include "iganet/cad/msh.h"
#include "iganet/cad/shells.h"

namespace iganet {
namespace {

/// Faces are sewn together across this share of the root of their area.
constexpr double sewing_gap = 2e-5;
/// OpenCASCADE's integrals of one solid differ by less, however its faces are cut.
constexpr double same_volume = 5e-3;
/// Small features get elements down to this share of the largest.
constexpr double smallest_element = 0.02;
constexpr int listed_solids = 30;

constexpr std::string_view cut_faces = "BooleanFragments{ Surface{:}; Delete; }{}\n";

/// Faces beside solids are dropped. The figures come first, as a name may hold anything.
constexpr std::string_view survey_script = R"(
solids() = Volume{:};
faces() = Surface{:};
all_faces = #faces();
If (#solids() > 0)
  Recursive Delete { Surface{faces()}; }
  faces() = Surface{:};
EndIf
area = 0;
For i In {0 : #faces() - 1}
  area += Abs(Mass Surface{faces(i)});
EndFor
Printf("%.0f %.0f %.17g", #faces(), all_faces - #faces(), area) > "survey.txt";
Printf("") > "names.txt";
For i In {0 : #solids() - 1}
  Printf("%.0f %.17g", solids(i), Abs(Mass Volume{solids(i)})) >> "survey.txt";
  Printf(StrCat(Sprintf("%.0f ", solids(i)), Volume{solids(i)})) >> "names.txt";
EndFor
)";

/// Gmsh gives the path through the assembly; a name may have slashes of its own.
std::string name_in_label(std::string_view label, std::string_view file) {
    label = label.substr(0, label.find(" & ")); // What follows is a layer or a colour.
    for (std::size_t slash = label.find('/'); slash != std::string_view::npos;
         slash = label.find('/')) {
        label = label.substr(slash + 1);
        if (label.find('/') != std::string_view::npos &&
            file.find(fmt::format("'{}'", label)) != std::string_view::npos) {
            break;
        }
    }
    label = trim(label);
    const bool is_made_up = label.starts_with("Open CASCADE") || label.starts_with("=>") ||
                            label == "SOLID" || label == "COMPOUND" || label == "NONE";
    // The rest leaves room for a number.
    return is_made_up || label.size() > limits::key_bytes - 16 ? "" : std::string(label);
}

} // namespace

BrepModel::BrepModel(std::string_view text, GeometryFormat format, std::optional<int> part,
                     MeshNotes& notes) {
    const char* file = format == GeometryFormat::step ? "part.step" : "part.iges";
    gmsh_.write(file, text);
    steps_ = fmt::format("shapes() = ShapeFromFile(\"{}\");\n", file);
    survey();
    if (faces_ == 0 || !(area_ > 0)) {
        throw InputError("the file has no solid and no face");
    }
    if (solids_.empty()) {
        const ElementMesh surface = sew_faces();
        // IGES files seldom say what is solid.
        if (format == GeometryFormat::iges) {
            close_shells(surface, notes);
        }
        if (solids_.empty() && faces_ > 1) {
            join_sheets();
        }
    } else {
        const std::string names = decode_text(gmsh_.read("names.txt"));
        for (const std::string_view line : split(names, '\n')) {
            const std::string_view tag = line.substr(0, line.find(' '));
            for (auto& [own, solid] : solids_) {
                if (std::to_string(own) == tag) {
                    solid.name = name_in_label(line.substr(tag.size()), text);
                }
            }
        }
    }
    if (loose_faces_ > 0) {
        notes.warnings.push_back(
            fmt::format("skipped {} of no solid", counted(loose_faces_, "face")));
    }
    if (!solids_.empty() && part) {
        keep_solid(*part);
    } else if (solids_.size() > 1) {
        join_solids();
    }
}

void BrepModel::survey() {
    gmsh_.run(fmt::format("SetFactory(\"OpenCASCADE\");\n{}{}", steps_, survey_script));
    std::vector<double> figures;
    const std::string found = gmsh_.read("survey.txt");
    for (const std::string_view word : words(found)) {
        figures.push_back(parse_number(word).value_or(0));
    }
    if (figures.size() < 3) {
        throw InputError(fmt::format("Gmsh {} has not measured it", gmsh_.version()));
    }
    faces_ = static_cast<int>(figures[0]);
    loose_faces_ = static_cast<int>(figures[1]);
    area_ = figures[2];
    std::map<int, Solid> solids;
    for (std::size_t i = 3; i + 1 < figures.size(); i += 2) {
        const auto tag = static_cast<int>(figures[i]);
        solids[tag] = solids_.contains(tag) ? solids_[tag] : Solid{count(solids) + 1};
        solids[tag].volume = figures[i + 1];
    }
    solids_ = std::move(solids);
}

ElementMesh BrepModel::sew_faces() {
    const double apart = area_;
    const std::string loose =
        fmt::format("Geometry.Tolerance = {0};\nGeometry.ToleranceBoolean = {0};\n{1}",
                    sewing_gap * std::sqrt(area_), steps_);
    try {
        steps_ = "Geometry.OCCSewFaces = 1;\n" + loose;
        survey();
        if (std::abs(area_ - apart) <= same_volume * apart) {
            return mesh(default_size(), 12, 1);
        }
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): there is another way
    }
    // Sewing spoils a whole sphere.
    area_ = apart;
    steps_ = loose + std::string(cut_faces);
    return mesh(default_size(), 12, 1);
}

/// Sewing joins only rims, but a rib stands in the middle of its plate.
void BrepModel::join_sheets() {
    const double apart = area_;
    steps_ += cut_faces;
    survey();
    if (std::abs(area_ - apart) > same_volume * apart) {
        throw InputError(
            "some of its faces cover each other; remove the copies in the CAD program");
    }
}

/// Gmsh's own option for this drops all shells but one.
void BrepModel::close_shells(const ElementMesh& surface, MeshNotes& notes) {
    const std::vector<std::vector<Shell>> solids = enclosed_solids(surface);
    if (solids.empty()) {
        if (!surface.is_planar()) {
            notes.warnings.emplace_back("its faces enclose no solid, so they are taken as sheets; "
                                        "if a solid is meant, export it as STEP");
        }
        return;
    }
    for (int solid = 0; solid < count(solids); ++solid) {
        steps_ += "shells() = {};\n";
        for (const Shell& shell : solids[solid]) {
            steps_ +=
                fmt::format("shell = newsl;\nSurface Loop(shell) = {{{}}};\nshells() += shell;\n",
                            fmt::join(shell, ", "));
        }
        steps_ += fmt::format("Volume({}) = {{shells()}};\n", solid + 1);
    }
    survey();
    notes.remarks.push_back(fmt::format("its faces enclose {}", counted(count(solids), "solid")));
}

void BrepModel::keep_solid(int part) {
    std::vector<int> others;
    for (const auto& [tag, solid] : solids_) {
        if (solid.number != part) {
            others.push_back(tag);
        }
    }
    if (others.size() == solids_.size()) {
        throw InputError(
            fmt::format("there is no part {}; the solids are {}", part, list_solids(others)));
    }
    if (!others.empty()) {
        steps_ += fmt::format("Recursive Delete {{ Volume{{{}}}; }}\n", fmt::join(others, ", "));
        survey();
    }
}

void BrepModel::join_solids() {
    const std::map<int, Solid> apart = solids_;
    steps_ += "BooleanFragments{ Volume{:}; Delete; }{}\n";
    survey();
    std::vector<int> all;
    std::vector<int> cut;
    for (const auto& [tag, solid] : apart) {
        all.push_back(tag);
        if (!solids_.contains(tag) ||
            std::abs(solids_[tag].volume - solid.volume) > same_volume * solid.volume) {
            cut.push_back(tag);
        }
    }
    if (!cut.empty() || solids_.size() != apart.size()) {
        solids_ = apart;
        throw InputError(fmt::format("solids overlap{}; subtract one from the other in the CAD "
                                     "program, or choose one with geometry.part: {}",
                                     cut.empty() ? "" : ", such as " + list_solids({cut.front()}),
                                     list_solids(all)));
    }
}

std::string BrepModel::list_solids(const std::vector<int>& tags) const {
    std::vector<std::string> entries;
    for (const int tag : std::span(tags).first(std::min(count(tags), listed_solids))) {
        const Solid& solid = solids_.at(tag);
        entries.push_back(solid.name.empty() ? std::to_string(solid.number)
                                             : fmt::format("{} \"{}\"", solid.number, solid.name));
    }
    return join(entries) + (count(tags) > listed_solids ? ", ..." : "");
}

double BrepModel::volume() const {
    double sum = 0;
    for (const auto& [tag, solid] : solids_) {
        sum += solid.volume;
    }
    return sum;
}

double BrepModel::default_size() const { return std::sqrt(area_ / (solids_.empty() ? 260 : 150)); }

ElementMesh BrepModel::mesh(double size, int per_circle, int order) const {
    gmsh_.run(fmt::format(R"(SetFactory("OpenCASCADE");
{}{}
Geometry.Tolerance = 1e-8;
Mesh.MeshSizeMax = {};
Mesh.MeshSizeMin = {};
Mesh.MeshSizeFromCurvature = {};
Mesh.MeshSizeFromPoints = 0;
Mesh.ElementOrder = {};
Mesh.MshFileVersion = 4.1;
Mesh.Binary = 1;
Mesh {};
Save "part.msh";
)",
                          steps_, solids_.empty() ? "" : "Recursive Delete { Surface{:}; }", size,
                          smallest_element * size, per_circle, order, solids_.empty() ? 2 : 3));
    MeshNotes unused;
    return read_msh(gmsh_.read("part.msh"), unused);
}

} // namespace iganet
