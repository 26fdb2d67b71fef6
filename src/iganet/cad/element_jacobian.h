#pragma once

#include "iganet/cad/element_mesh.h"

namespace iganet {

/// The Jacobians of the cells of a mesh, on a lattice that includes their corners and edges.
class ElementJacobians {
public:
    /// A determinant, which is linear in the position of any one node.
    struct Sample {
        double determinant = 0;
        Point gradient{};
    };

    /// The nodes of `mesh` may move meanwhile. Any `points` take the place of the lattice.
    explicit ElementJacobians(const ElementMesh& mesh, std::vector<Point> points = {});

    /// With the gradients in the position of `node`. A surface is seen from `up`.
    [[nodiscard]] std::vector<Sample> samples(const MeshElement& cell, const Point& up,
                                              int node = -1) const;
    /// The z axis for a planar mesh, and else the normal in the middle of a cell of a surface.
    [[nodiscard]] Point up(const MeshElement& cell) const;
    /// The mean of the determinants.
    [[nodiscard]] double mean(const MeshElement& cell, const Point& up) const;

private:
    /// [point, node]: the derivatives of the shape functions. The first point is the centre.
    using Slopes = std::vector<std::vector<Point>>;

    [[nodiscard]] const Slopes& slopes_of(const ElementType& type) const;
    [[nodiscard]] std::array<Point, 3> tangents(const MeshElement& cell,
                                                const std::vector<Point>& slopes) const;

    const ElementMesh* mesh_;
    std::vector<Point> points_;
    bool is_planar_;
    mutable std::map<const ElementType*, Slopes> slopes_;
};

} // namespace iganet
