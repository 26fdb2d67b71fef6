#pragma once

#include "iganet/sketch/arrangement.h"
#include <algorithm>

namespace iganet {

/// What a side of a quadrilateral follows: a part of a segment, a likeness of one, or a line.
struct Course {
    int segment = -1;
    double from = 0;
    double to = 1;
    double bulge = 0; ///< 1 for the segment's own shape, 0 for a line
    bool is_on_segment = false;

    [[nodiscard]] Course reversed() const { return {segment, to, from, bulge, is_on_segment}; }
    /// As Path::shape(). `path` gives that of a segment.
    template <class T, class Paths> [[nodiscard]] Nurbs<T> shape(const Paths& path) const {
        if (bulge == 0 || path(segment).is_line()) {
            return Nurbs<T>::straight();
        }
        Nurbs<T> curve = path(segment).shape(from, to);
        const std::vector<double> line = curve.knots.greville_points();
        for (int i = 1; i + 1 < count(line); ++i) {
            curve.numerators[i] =
                T(bulge) * curve.numerators[i] + Planar<T>{(1 - bulge) * line[i], 0};
            curve.weights[i] = bulge * curve.weights[i] + (1 - bulge);
        }
        return curve;
    }
};

/// Quadrilaterals that fill a sketch, and how their corners move with it.
struct Layout {
    /// A vertex, a point of a segment, or else free. Only those on lines and the free ones move
    /// of their own.
    struct Node {
        int vertex = -1;
        int segment = -1;
        Vec place;               ///< in the middle case; on a segment, x is the parameter
        std::vector<Vec> motion; ///< [driver]: the derivative of `place`; none if it is 0
    };
    /// A coordinate of a node that has no motion of its own.
    struct Driver {
        int node = 0;
        int coordinate = 0;
        double middle = 0;
    };
    struct Quad {
        std::array<int, 4> nodes{};  ///< anticlockwise
        std::array<Course, 4> sides; ///< each from the node of its number
        int loop = 0;                ///< the innermost around it
        /// In a ring, side 0 is on the hole, and patches end at these shares of the way from it.
        std::vector<double> layers;
    };

    std::vector<Node> nodes;
    std::vector<Driver> drivers;
    std::vector<Quad> quads;

    [[nodiscard]] std::vector<double> packed() const;
    /// Throws an InputError unless the numbers are a layout of this arrangement.
    static Layout unpacked(const std::vector<double>& numbers, const Arrangement& arrangement);

    /// [node]. `path` gives that of a segment.
    template <class T, class Paths>
    [[nodiscard]] std::vector<Planar<T>> positions(const std::vector<Planar<T>>& vertices,
                                                   const Paths& path) const {
        std::vector<T> shifts;
        const auto position = [&](const Node& node) {
            Planar<T> place{node.place.x, node.place.y};
            for (int k = 0; k < count(node.motion); ++k) {
                place += shifts[k] * Planar<T>{node.motion[k].x, node.motion[k].y};
            }
            return node.vertex >= 0    ? vertices[node.vertex]
                   : node.segment >= 0 ? path(node.segment).at(place.x)
                                       : place;
        };
        for (const Driver& driver : drivers) {
            const Planar<T> point = position(nodes[driver.node]);
            shifts.push_back((driver.coordinate == 0 ? point.x : point.y) - driver.middle);
        }
        std::vector<Planar<T>> result;
        std::ranges::transform(nodes, std::back_inserter(result), position);
        return result;
    }
    [[nodiscard]] std::vector<Vec> positions(const Figure& figure) const;
};

} // namespace iganet
