#pragma once

#include <string_view>
#include <vector>

#include "iganet/base/points.h"

namespace iganet {

/// A reference element, with its corners and edges in Gmsh's order.
struct ElementShape {
    std::string_view singular;
    std::string_view plural;
    int dimension = 0;
    /// It is the product of a simplex with so many axes and of lines.
    int simplex_axes = 1;
    std::vector<Point> corners;
    std::vector<std::vector<int>> edges;
    /// The corners of each, anticlockwise from outside.
    std::vector<std::vector<int>> facets;

    [[nodiscard]] bool is_tensor_product() const { return simplex_axes == 1; }
    [[nodiscard]] Point centre_of(const std::vector<int>& some_corners) const;
    [[nodiscard]] Point centre() const;
    /// The shape functions of the first order.
    [[nodiscard]] std::vector<double> corner_weights(const Point& at) const;
    [[nodiscard]] bool lies_on(int facet, const Point& at) const;
};

/// A Lagrange or serendipity element of the first or second order.
class ElementType {
public:
    /// Throws an InputError that says what to do about a type that is not read.
    static const ElementType& numbered(std::int64_t gmsh_number);

    ElementType(int gmsh_number, const ElementShape& shape, int nodes);

    [[nodiscard]] int gmsh_number() const { return gmsh_number_; }
    [[nodiscard]] const ElementShape& shape() const { return *shape_; }
    [[nodiscard]] int dimension() const { return shape_->dimension; }
    [[nodiscard]] int corners() const { return count(shape_->corners); }
    [[nodiscard]] int nodes() const { return nodes_; }
    [[nodiscard]] int order() const { return nodes_ == corners() ? 1 : 2; }
    /// In reference coordinates.
    [[nodiscard]] Point position(int node) const { return shape_->centre_of(spans_[node]); }
    /// The shape functions.
    [[nodiscard]] std::vector<double> weights(const Point& at) const;
    /// The order of the nodes that turns an element inside out.
    [[nodiscard]] std::vector<int> mirrored_nodes() const;

private:
    int gmsh_number_;
    const ElementShape* shape_;
    int nodes_;
    /// For each node of the complete element of the second order, the corners that it centres.
    std::vector<std::vector<int>> spans_;
};

} // namespace iganet
