#pragma once

#include <vector>

#include "iganet/base/points.h"

namespace iganet {

/// A bounding volume hierarchy over some boxes, which it knows by their position.
class BoxTree {
public:
    explicit BoxTree(std::vector<Box> boxes);

    /// Of boxes that are single points.
    static BoxTree of_points(const std::vector<Point>& points);

    /// Those that hold `point` once they have grown by `reach`, in rising order.
    [[nodiscard]] std::vector<int> around(const Point& point, double reach) const;

    /// The first of the boxes nearest to `point`; -1 if there is none.
    [[nodiscard]] int nearest(const Point& point) const;

    /// Of all together.
    [[nodiscard]] Box bounds() const { return nodes_.empty() ? Box() : nodes_.front().box; }

private:
    /// Its two children follow it.
    struct Node {
        Box box;
        int end = 0;   ///< of the nodes below it
        int leaf = -1; ///< the box that it stands for
    };

    void add_nodes(std::span<int> members, const std::vector<Box>& boxes);

    std::vector<Node> nodes_;
};

} // namespace iganet
