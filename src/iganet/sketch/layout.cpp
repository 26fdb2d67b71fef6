#include "iganet/sketch/layout.h"

#include "iganet/base/error.h"

namespace iganet {

std::vector<Vec> Layout::positions(const Figure& figure) const {
    return positions(figure.vertices,
                     [&](int segment) -> const Path<double>& { return figure.path(segment); });
}

std::vector<double> Layout::packed() const {
    std::vector<double> numbers;
    const auto put = [&](auto... values) { (numbers.push_back(static_cast<double>(values)), ...); };
    put(nodes.size(), drivers.size(), quads.size());
    for (const Node& node : nodes) {
        put(node.vertex, node.segment, node.place.x, node.place.y, node.motion.size());
        for (const Vec& motion : node.motion) {
            put(motion.x, motion.y);
        }
    }
    for (const Driver& driver : drivers) {
        put(driver.node, driver.coordinate, driver.middle);
    }
    for (const Quad& quad : quads) {
        for (int k = 0; k < 4; ++k) {
            const Course& side = quad.sides[k];
            put(quad.nodes[k], side.segment, side.from, side.to, side.bulge, side.is_on_segment);
        }
        put(quad.loop, quad.layers.size());
        numbers.insert(numbers.end(), quad.layers.begin(), quad.layers.end());
    }
    return numbers;
}

Layout Layout::unpacked(const std::vector<double>& numbers, const Arrangement& arrangement) {
    const auto require = [](bool holds) {
        if (!holds) {
            throw InputError("the stored layout of patches is damaged");
        }
    };
    auto next = numbers.begin();
    const auto take = [&] {
        require(next != numbers.end() && std::isfinite(*next));
        return *next++;
    };
    const auto index = [&](int least, int end) {
        const double value = take();
        require(value >= least && value < end);
        return static_cast<int>(value);
    };
    const int segments = count(arrangement.segments());
    Layout layout;
    layout.nodes.resize(index(4, count(numbers)));
    layout.drivers.resize(index(0, count(numbers)));
    layout.quads.resize(index(1, count(numbers)));
    for (Node& node : layout.nodes) {
        node = {index(-1, count(arrangement.vertices())), index(-1, segments), {take(), take()}};
        node.motion.resize(index(0, count(layout.drivers) + 1));
        for (Vec& motion : node.motion) {
            motion = {take(), take()};
        }
    }
    for (Driver& driver : layout.drivers) {
        driver = {index(0, count(layout.nodes)), index(0, 2), take()};
        require(layout.nodes[driver.node].motion.empty());
    }
    for (Quad& quad : layout.quads) {
        for (int k = 0; k < 4; ++k) {
            quad.nodes[k] = index(0, count(layout.nodes));
            const Course& side =
                quad.sides[k] = {index(-1, segments), take(), take(), take(), take() != 0};
            require(side.segment >= 0 || (side.bulge == 0 && !side.is_on_segment));
        }
        quad.loop = index(0, count(arrangement.loops()));
        quad.layers.resize(index(0, count(numbers)));
        std::ranges::generate(quad.layers, take);
    }
    return layout;
}

} // namespace iganet
