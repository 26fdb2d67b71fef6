#include "iganet/base/box_tree.h"

#include "support/support.h"

namespace iganet::test::box_tree_test {

TEST_CASE("box tree: it finds the points that a search of all finds") {
    Random random(GENERATE(range(0U, 10U)));
    const auto draw = [&] {
        return Point{random.real(0, 1), random.real(0, 9), random.real(0, 1)};
    };
    std::vector<Point> points(random.integer(1, 300));
    std::ranges::generate(points, draw);
    const BoxTree tree = BoxTree::of_points(points);
    const Point target = draw();
    std::vector<int> near;
    std::vector<double> distances;
    for (const Point& point : points) {
        const Point gap = {point[0] - target[0], point[1] - target[1], point[2] - target[2]};
        if (std::ranges::all_of(gap, [](double along) { return std::abs(along) <= 0.4; })) {
            near.push_back(count(distances));
        }
        distances.push_back(std::hypot(gap[0], gap[1], gap[2]));
    }
    CHECK(tree.around(target, 0.4) == near);
    CHECK(tree.nearest(target) == std::ranges::min_element(distances) - distances.begin());
}

} // namespace iganet::test::box_tree_test
