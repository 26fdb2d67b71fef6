#include "iganet/base/box_tree.h"

#include <algorithm>
#include <functional>

namespace iganet {
namespace {

double gap_to(const Box& box, const Point& point) {
    Point gap{};
    for (int i = 0; i < max_axes; ++i) {
        gap[i] = std::max({box.low[i] - point[i], point[i] - box.high[i], 0.0});
    }
    return length(gap);
}

} // namespace

BoxTree::BoxTree(std::vector<Box> boxes) {
    std::vector<int> members;
    for (int i = 0; i < count(boxes); ++i) {
        // A box of points that are no numbers holds nothing, and cannot be sorted.
        if (std::ranges::equal(boxes[i].low, boxes[i].high, std::less_equal())) {
            members.push_back(i);
        }
    }
    if (!members.empty()) {
        nodes_.reserve(2 * members.size());
        add_nodes(members, boxes);
    }
}

BoxTree BoxTree::of_points(const std::vector<Point>& points) {
    std::vector<Box> boxes;
    boxes.reserve(points.size());
    for (const Point& point : points) {
        boxes.push_back({point, point});
    }
    return BoxTree(std::move(boxes));
}

void BoxTree::add_nodes(std::span<int> members, const std::vector<Box>& boxes) {
    const int self = count(nodes_);
    nodes_.push_back({boxes[members.front()]});
    if (members.size() == 1) {
        nodes_[self].leaf = members.front();
    } else {
        // A few members show the longest direction well enough.
        Box spread;
        for (std::size_t i = 0; i < members.size(); i += 1 + members.size() / 16) {
            spread.add(boxes[members[i]].low);
        }
        const Point sizes = moved(spread.high, -1, spread.low);
        const auto axis = std::ranges::max_element(sizes) - sizes.begin();
        const std::size_t half = members.size() / 2;
        std::ranges::nth_element(members, members.begin() + std::ssize(members) / 2, {},
                                 [&](int i) { return boxes[i].low[axis]; });
        add_nodes(members.first(half), boxes);
        add_nodes(members.subspan(half), boxes);
        nodes_[self].box = nodes_[self + 1].box;
        nodes_[self].box.add(nodes_[nodes_[self + 1].end].box);
    }
    nodes_[self].end = count(nodes_);
}

std::vector<int> BoxTree::around(const Point& point, double reach) const {
    std::vector<int> found;
    for (int next = 0; next < count(nodes_);) {
        const auto& [box, end, leaf] = nodes_[next];
        bool holds = true;
        for (int i = 0; i < max_axes; ++i) {
            holds = holds && point[i] >= box.low[i] - reach && point[i] <= box.high[i] + reach;
        }
        if (holds && leaf >= 0) {
            found.push_back(leaf);
        }
        next = holds ? next + 1 : end;
    }
    std::ranges::sort(found);
    return found;
}

int BoxTree::nearest(const Point& point) const {
    std::pair best(HUGE_VAL, -1);
    std::vector<int> waiting(nodes_.empty() ? 0 : 1);
    while (!waiting.empty()) {
        const int next = waiting.back();
        waiting.pop_back();
        const double gap = gap_to(nodes_[next].box, point);
        if (!(gap <= best.first)) {
            continue;
        }
        if (nodes_[next].leaf >= 0) {
            best = std::min(best, std::pair(gap, nodes_[next].leaf));
            continue;
        }
        std::pair children(next + 1, nodes_[next + 1].end);
        if (gap_to(nodes_[children.first].box, point) <
            gap_to(nodes_[children.second].box, point)) {
            std::swap(children.first, children.second);
        }
        waiting.insert(waiting.end(), {children.first, children.second});
    }
    return best.second;
}

} // namespace iganet
