#include "iganet/cad/element_mesh.h"

#include <set>

#include <fmt/ranges.h>

#include "iganet/base/box_tree.h"
#include "iganet/base/disjoint_sets.h"
#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// Lengths below this share of a mesh, or of an element, are the noise of a CAD program.
constexpr double mesh_noise = 1e-9;

} // namespace

FacetKey key_of_facet(std::span<const int> corners) {
    FacetKey key{-1, -1, -1, -1};
    int distinct = 0;
    for (const int corner : corners) {
        if (std::ranges::count(key, corner) == 0) {
            key.at(distinct++) = corner;
        }
    }
    std::ranges::sort(key, std::greater());
    return key;
}

Box ElementMesh::bounds() const {
    Box box;
    for (const Point& node : nodes) {
        box.add(node);
    }
    return box;
}

bool ElementMesh::is_planar() const {
    const Box box = bounds();
    return dimension() == 2 && box.high[2] - box.low[2] <= mesh_noise * box.diagonal();
}

Point ElementMesh::blend(const MeshElement& element, std::span<const double> weights) const {
    const Point& origin = nodes[element.nodes.front()];
    Point offset{};
    for (int node = 1; node < count(weights); ++node) {
        offset = moved(offset, weights[node], moved(nodes[element.nodes[node]], -1, origin));
    }
    return moved(origin, 1, offset);
}

bool ElementMesh::is_curved(const MeshElement& element) const {
    const ElementType& type = *element.type;
    const double size = distance(nodes[element.nodes[0]], nodes[element.nodes[1]]);
    for (int node = type.corners(); node < type.nodes(); ++node) {
        const Point straight = blend(element, type.shape().corner_weights(type.position(node)));
        if (distance(straight, nodes[element.nodes[node]]) > mesh_noise * size) {
            return true;
        }
    }
    return false;
}

std::string ElementMesh::name_of_group(int group_dimension, int tag) const {
    const auto found = group_names.find({group_dimension, tag});
    return found == group_names.end() ? std::to_string(tag) : found->second;
}

std::string ElementMesh::format(const Point& point) const {
    return fmt::format("({:.6g})", fmt::join(std::span(point).first(is_planar() ? 2 : 3), ", "));
}

std::string ElementMesh::count_cells() const {
    std::map<std::pair<std::string_view, std::string_view>, int> counts;
    for (const MeshElement& cell : cells) {
        ++counts[{cell.type->shape().singular, cell.type->shape().plural}];
    }
    std::vector<std::string> parts;
    for (const auto& [names, number] : counts) {
        parts.push_back(fmt::format("{} {}", number, number == 1 ? names.first : names.second));
    }
    return join(parts, " and ");
}

std::vector<int> ElementMesh::corners_of(const CellFacet& facet) const {
    const MeshElement& cell = cells[facet.cell];
    std::vector<int> corners = cell.type->shape().facets[facet.facet];
    for (int& corner : corners) {
        corner = cell.nodes[corner];
    }
    return corners;
}

FacetCells ElementMesh::facet_cells() const {
    FacetCells found;
    for (int cell = 0; cell < count(cells); ++cell) {
        for (int facet = 0; facet < count(cells[cell].type->shape().facets); ++facet) {
            const FacetKey key = key_of_facet(corners_of({cell, facet}));
            if (key[dimension() - 1] >= 0) {
                found[key].push_back({cell, facet});
            }
        }
    }
    return found;
}

std::vector<std::vector<int>> ElementMesh::pieces() const {
    DisjointSets sets(count(cells));
    for (const auto& [key, around] : facet_cells()) {
        for (const CellFacet& one : around) {
            sets.join(one.cell, around.front().cell);
        }
    }
    std::vector<std::vector<int>> found(cells.size());
    for (int cell = 0; cell < count(cells); ++cell) {
        found[sets.master(cell)].push_back(cell);
    }
    std::erase(found, std::vector<int>());
    return found;
}

void ElementMesh::keep_cells(const std::vector<int>& kept) {
    std::vector<MeshElement> kept_cells;
    std::vector<Point> kept_nodes;
    std::vector<int> positions(nodes.size(), -1);
    const auto renumber = [&](MeshElement& element) {
        for (int& node : element.nodes) {
            if (positions[node] < 0) {
                positions[node] = count(kept_nodes);
                kept_nodes.push_back(nodes[node]);
            }
            node = positions[node];
        }
    };
    for (const int cell : kept) {
        renumber(kept_cells.emplace_back(std::move(cells[cell])));
    }
    std::erase_if(facets, [&](const MeshElement& facet) {
        return std::ranges::any_of(std::span(facet.nodes).first(facet.type->corners()),
                                   [&](int node) { return positions[node] < 0; });
    });
    std::ranges::for_each(facets, renumber);
    cells = std::move(kept_cells);
    nodes = std::move(kept_nodes);
}

void ElementMesh::keep_piece(int number) {
    const std::vector<std::vector<int>> all = pieces();
    if (number > count(all)) {
        throw InputError(fmt::format("there is no part {}, as the mesh is in {}", number,
                                     counted(count(all), "piece")));
    }
    keep_cells(all[number - 1]);
}

int ElementMesh::duplicate_corners() const {
    std::set<int> corners;
    for (const MeshElement& cell : cells) {
        corners.insert(cell.nodes.begin(), cell.nodes.begin() + cell.type->corners());
    }
    std::vector<Point> points;
    for (const int corner : corners) {
        points.push_back(nodes[corner]);
    }
    const BoxTree tree = BoxTree::of_points(points);
    const double reach = mesh_noise * bounds().diagonal();
    int duplicates = 0;
    for (int point = 0; point < count(points); ++point) {
        duplicates += tree.around(points[point], reach).front() < point ? 1 : 0;
    }
    return duplicates;
}

} // namespace iganet
