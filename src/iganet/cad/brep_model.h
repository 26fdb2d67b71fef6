#pragma once

#include <optional>

#include "iganet/cad/element_mesh.h"
#include "iganet/cad/formats.h"
#include "iganet/cad/gmsh_program.h"

namespace iganet {

/// The solids or sheets of a STEP or IGES file as Gmsh sees them, in millimetres.
class BrepModel {
public:
    struct Solid {
        int number = 0; ///< for geometry.part
        std::string name;
        double volume = 0;
    };

    /// Keeps only the solid `part`, if there is one, and else has touching solids share their
    /// faces.
    BrepModel(std::string_view text, GeometryFormat format, std::optional<int> part,
              MeshNotes& notes);

    /// By their tags. There are none in a file of sheets.
    [[nodiscard]] const std::map<int, Solid>& solids() const { return solids_; }
    /// "1 "base", 2 "lid"", for some of those tags.
    [[nodiscard]] std::string list_solids(const std::vector<int>& tags) const;
    [[nodiscard]] double area() const { return area_; }
    [[nodiscard]] double volume() const;
    /// Gives some 350 triangles on a solid or 600 on sheets, and more where they bend.
    [[nodiscard]] double default_size() const;
    [[nodiscard]] const GmshProgram& gmsh() const { return gmsh_; }

    /// With elements up to `size`, and so many around a full circle; 0 leaves that to Gmsh.
    [[nodiscard]] ElementMesh mesh(double size, int per_circle, int order = 2) const;

private:
    /// Measures what `steps_` make.
    void survey();
    /// Gives a mesh of the first order.
    ElementMesh sew_faces();
    void close_shells(const ElementMesh& surface, MeshNotes& notes);
    void join_sheets();
    void keep_solid(int part);
    void join_solids();

    GmshProgram gmsh_;
    /// The script so far.
    std::string steps_;
    std::map<int, Solid> solids_;
    double area_ = 0;
    int faces_ = 0;
    int loose_faces_ = 0;
};

} // namespace iganet
