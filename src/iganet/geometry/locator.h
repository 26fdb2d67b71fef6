#pragma once

#include <cmath>
#include <optional>

#include "iganet/geometry/chart.h"
#include "iganet/geometry/probe.h"
#include "iganet/spline/quadrature.h"

namespace iganet {

/// Point inversion of the geometry map of one case on one patch, on the host. The patch is cut into
/// nearly affine cells, and Gauss-Newton starts in each cell whose bounding box holds the point.
class Locator {
public:
    struct Maps {
        Program position;
        Program linearisation; ///< the position, and then its derivative along each axis
    };

    static std::shared_ptr<const Maps> maps_of(const Chart& chart);

    /// What all cases of a patch share.
    struct Family {
        /// `mesh` is that of the solution, which is trusted to resolve the geometry's `map`.
        /// `of_chart` spares making the maps again.
        Family(const Geometry& geometry, int patch, const TensorBasis& mesh,
               std::shared_ptr<const Maps> of_chart = nullptr);

        Probe::Family probes;
        std::shared_ptr<const Maps> maps;
        Grid corners; ///< of the cells
    };

    struct Location {
        Point at{};            ///< in the parametric domain
        double gap = HUGE_VAL; ///< from its image to the target
    };

    /// `family` must outlive the locator.
    Locator(const Family& family, std::vector<double> parameters);

    /// None if `target` lies outside the patch. A point on the boundary, up to the rounding of
    /// typed input, counts as inside.
    [[nodiscard]] std::optional<Location> locate(std::span<const double> target) const;
    /// None if the patch is further away than `reach`.
    [[nodiscard]] std::optional<Location> nearest(const Point& point, double reach) const;

private:
    using Index = std::array<int, max_axes>;

    /// A node of a bounding volume hierarchy over the cells. Its two children follow it in `tree_`.
    struct Node {
        Point low{};
        Point high{};
        int end = 0; ///< of the nodes below it
        Point centre{};
        Point centre_image{}; ///< both only for a single cell
    };

    /// Appends the nodes of the cells [first, last), given the images of all corners.
    void add_nodes(const Index& first, const Index& last, const std::vector<Point>& images);
    [[nodiscard]] Node cell(const Index& index, const std::vector<Point>& images) const;
    /// The cells that may hold `target`, the nearest first.
    [[nodiscard]] std::vector<const Node*> cells_around(const Point& target, double reach) const;
    [[nodiscard]] Location approach(const Point& start, const Point& target, double reach) const;

    const Family* family_;
    Probe probe_;
    std::vector<Node> tree_;
    double slack_ = 0;    ///< the gap that still counts as inside
    double rounding_ = 0; ///< the gap that counts as none
};

} // namespace iganet
