#pragma once

#include <map>
#include <string>

#include "iganet/cad/element_types.h"

namespace iganet {

struct MeshElement {
    const ElementType* type = nullptr;
    std::int64_t number = 0; ///< what its file calls it
    int entity = 0;          ///< the tag of its CAD solid, face or curve; 0 for none
    std::vector<int> groups; ///< the tags of its physical groups, in rising order
    std::vector<int> nodes;  ///< positions in ElementMesh::nodes
};

/// The distinct corners of a facet in falling order, and then -1.
using FacetKey = std::array<int, 4>;
FacetKey key_of_facet(std::span<const int> corners);

struct CellFacet {
    int cell = 0;
    int facet = 0; ///< a position in ElementShape::facets
};

/// The cells at each facet. One that has collapsed is left out.
using FacetCells = std::map<FacetKey, std::vector<CellFacet>>;

/// A mesh of finite elements.
struct ElementMesh {
    std::vector<Point> nodes;
    /// The elements of the highest dimension, and those of one less.
    std::vector<MeshElement> cells;
    std::vector<MeshElement> facets;
    /// Of physical groups, by dimension and tag.
    std::map<std::pair<int, int>, std::string> group_names;

    [[nodiscard]] int dimension() const { return cells.front().type->dimension(); }
    [[nodiscard]] Box bounds() const;
    /// Whether it is a surface with the same z everywhere.
    [[nodiscard]] bool is_planar() const;
    /// The sum of the first nodes of an element, with weights that add up to 1.
    [[nodiscard]] Point blend(const MeshElement& element, std::span<const double> weights) const;
    /// Whether an element differs from that of its corners alone.
    [[nodiscard]] bool is_curved(const MeshElement& element) const;
    /// Its name, or else its number.
    [[nodiscard]] std::string name_of_group(int group_dimension, int tag) const;
    /// "(1, 0.5, 2)".
    [[nodiscard]] std::string format(const Point& point) const;
    /// "20 hexahedra and 1 prism".
    [[nodiscard]] std::string count_cells() const;

    [[nodiscard]] std::vector<int> corners_of(const CellFacet& facet) const;
    [[nodiscard]] FacetCells facet_cells() const;
    /// The cells of each piece that facets hold together.
    [[nodiscard]] std::vector<std::vector<int>> pieces() const;
    /// Drops the other cells, and the facets and nodes that only they had.
    void keep_cells(const std::vector<int>& kept);
    /// The same for one of the pieces(), from 1. Throws an InputError if there is no such piece.
    void keep_piece(int number);
    /// How many corners of cells lie where an earlier one does.
    [[nodiscard]] int duplicate_corners() const;
};

/// What a reader has to tell the user.
struct MeshNotes {
    std::vector<std::string> remarks;
    std::vector<std::string> warnings;
};

inline Point cross_product(const Point& a, const Point& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

} // namespace iganet
