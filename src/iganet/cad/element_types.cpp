#include "iganet/cad/element_types.h"

#include <fmt/format.h>

#include "iganet/base/error.h"

namespace iganet {
namespace {

/// Those of the simplex, and then both of each line.
std::vector<double> barycentric(const ElementShape& shape, const Point& at) {
    std::vector<double> coordinates = {1};
    for (int axis = 0; axis < shape.dimension; ++axis) {
        coordinates.push_back(at[axis]);
        if (axis < shape.simplex_axes) {
            coordinates.front() -= at[axis];
        } else {
            coordinates.push_back(1 - at[axis]);
        }
    }
    return coordinates;
}

double lagrange_function(const ElementShape& shape, int order, const Point& node, const Point& at) {
    const std::vector<double> own = barycentric(shape, node);
    const std::vector<double> given = barycentric(shape, at);
    double value = 1;
    for (int i = 0; i < count(own); ++i) {
        for (int level = 0; level < std::lround(order * own[i]); ++level) {
            value *= (order * given[i] - level) / (level + 1);
        }
    }
    return value;
}

const std::vector<ElementType>& element_types() {
    // clang-format off
    static const ElementShape point{"point", "points", 0, 1, {{}}};
    static const ElementShape line{"line", "lines", 1, 1, {{0}, {1}}, {{0, 1}}};
    static const ElementShape triangle{"triangle", "triangles", 2, 2,
        {{0, 0}, {1, 0}, {0, 1}},
        {{0, 1}, {1, 2}, {2, 0}},
        {{0, 1}, {1, 2}, {2, 0}}};
    static const ElementShape quadrilateral{"quadrilateral", "quadrilaterals", 2, 1,
        {{0, 0}, {1, 0}, {1, 1}, {0, 1}},
        {{0, 1}, {1, 2}, {2, 3}, {3, 0}},
        {{0, 1}, {1, 2}, {2, 3}, {3, 0}}};
    static const ElementShape tetrahedron{"tetrahedron", "tetrahedra", 3, 3,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}},
        {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}};
    static const ElementShape prism{"prism", "prisms", 3, 2,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}},
        {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 4}, {2, 5}, {3, 4}, {3, 5}, {4, 5}},
        {{0, 2, 1}, {3, 4, 5}, {0, 1, 4, 3}, {0, 3, 5, 2}, {1, 2, 5, 4}}};
    static const ElementShape hexahedron{"hexahedron", "hexahedra", 3, 1,
        {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}},
        {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}},
        {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}};
    static const std::vector<ElementType> types = {
        {15, point, 1},
        {1, line, 2}, {8, line, 3},
        {2, triangle, 3}, {9, triangle, 6},
        {3, quadrilateral, 4}, {16, quadrilateral, 8}, {10, quadrilateral, 9},
        {4, tetrahedron, 4}, {11, tetrahedron, 10},
        {6, prism, 6}, {18, prism, 15}, {13, prism, 18},
        {5, hexahedron, 8}, {17, hexahedron, 20}, {12, hexahedron, 27}};
    // clang-format on
    return types;
}

std::vector<int> all_corners(const ElementShape& shape) {
    std::vector<int> all(shape.corners.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

} // namespace

Point ElementShape::centre_of(const std::vector<int>& some_corners) const {
    Point sum{};
    for (const int corner : some_corners) {
        sum = moved(sum, 1.0 / count(some_corners), corners[corner]);
    }
    return sum;
}

Point ElementShape::centre() const { return centre_of(all_corners(*this)); }

std::vector<double> ElementShape::corner_weights(const Point& at) const {
    std::vector<double> weights;
    for (const Point& corner : corners) {
        weights.push_back(lagrange_function(*this, 1, corner, at));
    }
    return weights;
}

bool ElementShape::lies_on(int facet, const Point& at) const {
    const std::vector<double> weights = corner_weights(at);
    double sum = 0;
    for (const int corner : facets[facet]) {
        sum += weights[corner];
    }
    return sum > 1 - 1e-9;
}

const ElementType& ElementType::numbered(std::int64_t gmsh_number) {
    const auto found = std::ranges::find(element_types(), gmsh_number, &ElementType::gmsh_number);
    if (found != element_types().end()) {
        return *found;
    }
    if (gmsh_number == 7 || gmsh_number == 14 || gmsh_number == 19) {
        throw InputError("pyramids are not read; mesh with tetrahedra, or with hexahedra and "
                         "prisms that meet in whole faces");
    }
    throw InputError(fmt::format("elements of type {} are not read, as only those of the first and "
                                 "second order are; set Mesh.ElementOrder = 2",
                                 gmsh_number));
}

ElementType::ElementType(int gmsh_number, const ElementShape& shape, int nodes)
    : gmsh_number_(gmsh_number), shape_(&shape), nodes_(nodes) {
    for (const int corner : all_corners(shape)) {
        spans_.push_back({corner});
    }
    spans_.insert(spans_.end(), shape.edges.begin(), shape.edges.end());
    std::ranges::copy_if(shape.facets, std::back_inserter(spans_),
                         [](const std::vector<int>& facet) { return facet.size() == 4; });
    if (shape.dimension > 1 && shape.is_tensor_product()) {
        spans_.push_back(all_corners(shape));
    }
}

std::vector<double> ElementType::weights(const Point& at) const {
    if (order() == 1) {
        return shape_->corner_weights(at);
    }
    std::vector<double> values;
    for (int node = 0; node < count(spans_); ++node) {
        values.push_back(lagrange_function(*shape_, 2, position(node), at));
    }
    // A serendipity element has its centres where the transfinite blend of its edges puts them.
    for (int centre = nodes_; centre < count(spans_); ++centre) {
        const std::vector<int>& around = spans_[centre];
        for (int node = 0; node < nodes_; ++node) {
            if (std::ranges::all_of(spans_[node], [&](int corner) {
                    return std::ranges::count(around, corner) > 0;
                })) {
                values[node] += values[centre] * (node < corners() ? -0.25 : 2.0 / count(around));
            }
        }
    }
    values.resize(nodes_);
    return values;
}

std::vector<int> ElementType::mirrored_nodes() const {
    std::vector<int> order;
    for (int node = 0; node < nodes_; ++node) {
        Point image = position(node);
        std::swap(image[0], image[1]);
        for (int other = 0; other < nodes_; ++other) {
            if (position(other) == image) {
                order.push_back(other);
            }
        }
    }
    return order;
}

} // namespace iganet
