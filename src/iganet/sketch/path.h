#pragma once

#include "iganet/sketch/planar.h"
#include "iganet/sketch/sketch.h"

namespace iganet {

/// A planar NURBS curve in homogeneous coordinates.
template <class T> struct Nurbs {
    KnotVector knots;
    std::vector<Planar<T>> numerators; ///< the points times the weights
    std::vector<T> weights;

    /// The line from 0 to 1.
    static Nurbs straight() { return {KnotVector::uniform(1, 1), {{0, 0}, {1, 0}}, {1, 1}}; }

    /// The same curve, or a part of it, in a basis that can hold it.
    [[nodiscard]] Nurbs in_basis(const KnotVector& other) const;
    /// The part between two parameters, in either order, on [0, 1].
    [[nodiscard]] Nurbs part(double from, double to) const;
    /// Derivative `order` of the numerator and of the weight.
    [[nodiscard]] std::pair<Planar<T>, T> homogeneous(double t, int order) const;
    [[nodiscard]] Planar<T> at(double t) const;
    [[nodiscard]] Planar<T> velocity(double t) const;
};

/// A curve without corners, on [0, 1]. With numbers for T it is that of one case.
template <class T> struct Path {
    enum class Kind : std::uint8_t { line, ellipse, circle, spline };

    Kind kind = Kind::line;
    /// A line is start + t along. A conic is start + (cos s - 1) outward + sin s along, with
    /// s = t sweep: without a centre, it stays exact as it straightens.
    Planar<T> start;
    Planar<T> along;
    Planar<T> outward;
    T sweep{};
    double sense = 1; ///< of a circle: -1 if `along` lies clockwise of `outward`
    std::optional<Nurbs<T>> spline;

    [[nodiscard]] bool is_line() const { return kind == Kind::line; }
    [[nodiscard]] bool is_conic() const { return kind == Kind::ellipse || kind == Kind::circle; }

    /// On a spline, here and below, parameters must be numbers.
    [[nodiscard]] Planar<T> at(const T& t) const;
    [[nodiscard]] Planar<T> velocity(const T& t) const;
    /// The parameter of a point that lies on it near `t`. On a spline it stays `t`.
    [[nodiscard]] T parameter_of(const Planar<T>& point, double t) const;
    [[nodiscard]] Path part(const T& from, const T& to) const;
    /// A part of less than half a turn, moved, turned and scaled to run from 0 to 1, with the
    /// weight 1 at both ends.
    [[nodiscard]] Nurbs<T> shape(double from, double to) const;
    /// Those of a spline; else 0 and 1.
    [[nodiscard]] std::vector<double> breakpoints() const;

    /// With `image(entry, is_length)` for each entry, in a fixed order.
    template <class U, class Image> [[nodiscard]] Path<U> mapped(const Image& image) const {
        const auto point = [&](const Planar<T>& p) {
            return Planar<U>{image(p.x, true), image(p.y, true)};
        };
        Path<U> result{static_cast<typename Path<U>::Kind>(kind),
                       point(start),
                       point(along),
                       point(outward),
                       image(sweep, false),
                       sense};
        if (spline) {
            Nurbs<U> curve{spline->knots};
            for (int i = 0; i < count(spline->weights); ++i) {
                curve.numerators.push_back(point(spline->numerators[i]));
                curve.weights.push_back(image(spline->weights[i], false));
            }
            result.spline = std::move(curve);
        }
        return result;
    }
};

/// A spline's corners are still in it.
Path<Expr> path_of(const Curve& curve);

} // namespace iganet
