#include "iganet/cad/element_jacobian.h"

namespace iganet {
namespace {

/// Those of a linear simplex all have the same Jacobian.
std::vector<Point> lattice_of(const ElementType& type) {
    const ElementShape& shape = type.shape();
    std::vector<Point> points = {shape.centre()};
    if (type.nodes() == shape.dimension + 1) {
        return points;
    }
    const int steps = type.order() == 1 ? 2 : shape.dimension == 2 ? 8 : 6;
    const std::vector<int> sizes(shape.dimension, steps + 1);
    for (int point = 0; point < product(sizes); ++point) {
        const auto index = unflatten(point, sizes);
        if (std::accumulate(index.begin(), index.begin() + shape.simplex_axes, 0) <= steps) {
            points.push_back(
                {1.0 * index[0] / steps, 1.0 * index[1] / steps, 1.0 * index[2] / steps});
        }
    }
    return points;
}

} // namespace

ElementJacobians::ElementJacobians(const ElementMesh& mesh, std::vector<Point> points)
    : mesh_(&mesh), points_(std::move(points)), is_planar_(mesh.is_planar()) {}

const ElementJacobians::Slopes& ElementJacobians::slopes_of(const ElementType& type) const {
    Slopes& slopes = slopes_[&type];
    if (!slopes.empty()) {
        return slopes;
    }
    for (const Point& point : points_.empty() ? lattice_of(type) : points_) {
        std::vector<Point>& own = slopes.emplace_back(type.nodes());
        for (int axis = 0; axis < type.dimension(); ++axis) {
            // Central differences are exact for a parabola.
            Point step{};
            step[axis] = 0.5;
            const std::vector<double> ahead = type.weights(moved(point, 1, step));
            const std::vector<double> behind = type.weights(moved(point, -1, step));
            for (int node = 0; node < type.nodes(); ++node) {
                own[node][axis] = ahead[node] - behind[node];
            }
        }
    }
    return slopes;
}

std::array<Point, 3> ElementJacobians::tangents(const MeshElement& cell,
                                                const std::vector<Point>& slopes) const {
    std::array<Point, 3> sums{};
    for (int node = 1; node < count(slopes); ++node) {
        const Point offset = moved(mesh_->nodes[cell.nodes[node]], -1, mesh_->nodes[cell.nodes[0]]);
        for (int axis = 0; axis < 3; ++axis) {
            sums[axis] = moved(sums[axis], slopes[node][axis], offset);
        }
    }
    return sums;
}

std::vector<ElementJacobians::Sample> ElementJacobians::samples(const MeshElement& cell,
                                                                const Point& up, int node) const {
    std::vector<Sample> found;
    for (const std::vector<Point>& slopes : slopes_of(*cell.type)) {
        std::array<Point, 3> columns = tangents(cell, slopes);
        if (cell.type->dimension() == 2) {
            columns[2] = up;
        }
        Sample sample{dot(columns[0], cross_product(columns[1], columns[2]))};
        for (int own = 0; node >= 0 && own < count(slopes); ++own) {
            for (int axis = 0; cell.nodes[own] == node && axis < 3; ++axis) {
                sample.gradient =
                    moved(sample.gradient, slopes[own][axis],
                          cross_product(columns[(axis + 1) % 3], columns[(axis + 2) % 3]));
            }
        }
        found.push_back(sample);
    }
    return found;
}

Point ElementJacobians::up(const MeshElement& cell) const {
    if (is_planar_ || cell.type->dimension() == 3) {
        return {0, 0, 1};
    }
    const std::array<Point, 3> columns = tangents(cell, slopes_of(*cell.type).front());
    const Point normal = cross_product(columns[0], columns[1]);
    return length(normal) > 0 ? moved({}, 1 / length(normal), normal) : normal;
}

double ElementJacobians::mean(const MeshElement& cell, const Point& up) const {
    const std::vector<Sample> all = samples(cell, up);
    double sum = 0;
    for (const Sample& sample : all) {
        sum += sample.determinant;
    }
    return sum / count(all);
}

} // namespace iganet
