#include "iganet/cad/element_jacobian.h"
#include "iganet/cad/mending.h"

namespace iganet {
namespace {

/// Two cells that are turned alike run through their common facet in opposite senses.
bool sense_of(std::vector<int> corners) {
    if (corners.size() == 2) {
        return corners[0] < corners[1];
    }
    corners.erase(std::ranges::unique(corners).begin(), corners.end());
    if (corners.front() == corners.back()) {
        corners.pop_back();
    }
    std::ranges::rotate(corners, std::ranges::min_element(corners));
    return corners[1] < corners.back();
}

} // namespace

int orient_cells(ElementMesh& mesh) {
    // Each with whether it is turned the other way.
    std::vector<std::vector<std::pair<int, bool>>> neighbours(mesh.cells.size());
    for (const auto& [key, around] : mesh.facet_cells()) {
        if (around.size() == 2) {
            const bool differ =
                sense_of(mesh.corners_of(around[0])) == sense_of(mesh.corners_of(around[1]));
            neighbours[around[0].cell].emplace_back(around[1].cell, differ);
            neighbours[around[1].cell].emplace_back(around[0].cell, differ);
        }
    }
    const ElementJacobians jacobians(mesh);
    std::map<const ElementType*, std::vector<int>> mirrors;
    std::vector<int> signs(mesh.cells.size());
    int turned = 0;
    for (int seed = 0; seed < count(mesh.cells); ++seed) {
        if (signs[seed] != 0) {
            continue;
        }
        signs[seed] = 1;
        std::vector<int> piece = {seed};
        double volume = 0;
        for (std::size_t next = 0; next < piece.size(); ++next) {
            const int cell = piece[next];
            volume +=
                signs[cell] * jacobians.mean(mesh.cells[cell], jacobians.up(mesh.cells[cell]));
            for (const auto& [other, differs] : neighbours[cell]) {
                if (signs[other] == 0) {
                    signs[other] = differs ? -signs[cell] : signs[cell];
                    piece.push_back(other);
                }
            }
        }
        std::erase_if(piece, [&](int cell) { return signs[cell] * volume >= 0; });
        for (const int cell : piece) {
            MeshElement& element = mesh.cells[cell];
            std::vector<int>& mirror = mirrors[element.type];
            if (mirror.empty()) {
                mirror = element.type->mirrored_nodes();
            }
            const std::vector<int> before = element.nodes;
            std::ranges::transform(mirror, element.nodes.begin(),
                                   [&](int node) { return before[node]; });
        }
        turned += count(piece);
    }
    return turned;
}

} // namespace iganet
