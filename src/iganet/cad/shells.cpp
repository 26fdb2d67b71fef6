#include "iganet/cad/shells.h"

#include <numbers>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/cad/mending.h"

namespace iganet {
namespace {

/// One shell lies in another if so many of its points do. Fewer would not tell touching ones.
constexpr int tested_points = 16;

/// By the solid angle of its triangles, after Van Oosterom and Strackee.
bool encloses(const ElementMesh& mesh, const std::vector<int>& shell, const Point& point) {
    double angle = 0;
    for (const int cell : shell) {
        const auto to = [&](int corner) {
            const Point offset = moved(mesh.nodes[mesh.cells[cell].nodes[corner]], -1, point);
            return moved({}, 1 / length(offset), offset);
        };
        const auto [a, b, c] = std::array{to(0), to(1), to(2)};
        angle += 2 * std::atan2(dot(a, cross_product(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a));
    }
    return std::abs(angle) > 3 * std::numbers::pi;
}

bool lies_within(const ElementMesh& mesh, const std::vector<int>& inner,
                 const std::vector<int>& outer) {
    for (std::size_t i = 0; i < tested_points; ++i) {
        const MeshElement& cell = mesh.cells[inner[i * inner.size() / tested_points]];
        if (!encloses(mesh, outer, mesh.nodes[cell.nodes.front()])) {
            return false;
        }
    }
    return true;
}

} // namespace

std::vector<std::vector<Shell>> enclosed_solids(ElementMesh surface) {
    orient_cells(surface);
    std::vector<bool> at_rim(surface.cells.size());
    for (const auto& [key, around] : surface.facet_cells()) {
        if (around.size() != 2) {
            at_rim[around.front().cell] = true;
        }
    }
    std::vector<std::vector<int>> closed;
    std::vector<std::vector<int>> open;
    for (const std::vector<int>& piece : surface.pieces()) {
        const bool has_rim = std::ranges::any_of(piece, [&](int cell) { return at_rim[cell]; });
        (has_rim ? open : closed).push_back(piece);
    }
    // To skip such a face would fill a cavity.
    for (const std::vector<int>& piece : open) {
        if (std::ranges::any_of(closed, [&](const std::vector<int>& shell) {
                return lies_within(surface, piece, shell);
            })) {
            throw InputError(fmt::format("face {} lies inside a solid, but encloses no cavity; "
                                         "export the part as STEP, which keeps its solids",
                                         surface.cells[piece.front()].entity));
        }
    }

    std::vector<Shell> shells(closed.size());
    std::vector<std::vector<int>> around(closed.size());
    for (int inner = 0; inner < count(closed); ++inner) {
        for (const int cell : closed[inner]) {
            shells[inner].insert(surface.cells[cell].entity);
        }
        for (int outer = 0; outer < count(closed); ++outer) {
            if (outer != inner && lies_within(surface, closed[inner], closed[outer])) {
                around[inner].push_back(outer);
            }
        }
    }
    std::vector<std::vector<Shell>> solids;
    for (int outer = 0; outer < count(closed); ++outer) {
        if (around[outer].size() % 2 != 0) {
            continue;
        }
        solids.push_back({shells[outer]});
        for (int inner = 0; inner < count(closed); ++inner) {
            if (around[inner].size() == around[outer].size() + 1 &&
                std::ranges::count(around[inner], outer) > 0) {
                solids.back().push_back(shells[inner]);
            }
        }
    }
    return solids;
}

} // namespace iganet
