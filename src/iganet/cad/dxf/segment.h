#pragma once

#include <complex>
#include <numbers>

#include "iganet/base/points.h"
#include "iganet/sketch/sketch.h"

namespace iganet::dxf {

/// A point or a vector of the drawing.
using Xy = std::complex<double>;

inline constexpr double full_turn = 2 * std::numbers::pi;

inline double cross(Xy a, Xy b) { return a.real() * b.imag() - a.imag() * b.real(); }
inline double dot(Xy a, Xy b) { return a.real() * b.real() + a.imag() * b.imag(); }
inline Point point_at(Xy place) { return {place.real(), place.imag()}; }
/// "(1.5, 2)".
std::string spelt(Xy place);

/// Takes (x, y) to origin + x * along_x + y * along_y.
struct Affine {
    Xy origin;
    Xy along_x{1, 0};
    Xy along_y{0, 1};

    [[nodiscard]] Xy vector(Xy v) const { return v.real() * along_x + v.imag() * along_y; }
    [[nodiscard]] Xy point(Xy p) const { return origin + vector(p); }
    [[nodiscard]] Affine after(const Affine& first) const {
        return {point(first.origin), vector(first.along_x), vector(first.along_y)};
    }
};

/// A `Curve` in numbers, whose parameter runs from 0 to 1.
struct Segment {
    Curve::Kind kind = Curve::Kind::line;
    std::vector<Xy> points;
    double start = 0;
    double sweep = 0;
    std::optional<KnotVector> knots; ///< from 0 to 1
    std::vector<double> weights;

    static Segment line(Xy from, Xy to) { return {.points = {from, to}}; }
    static Segment conic(Xy centre, Xy a, Xy b, double start, double sweep);
    /// A piece of a polyline; the bulge is the tangent of a quarter of its angle.
    static Segment bulging(Xy from, Xy to, double bulge);

    [[nodiscard]] bool is_line() const { return kind == Curve::Kind::line; }
    [[nodiscard]] bool is_conic() const { return kind == Curve::Kind::conic; }
    [[nodiscard]] Xy at(double t) const;
    /// The number of equal steps of the parameter in which a polygon follows it closely.
    [[nodiscard]] int steps() const;
    [[nodiscard]] std::vector<Xy> polygon(double from = 0, double to = 1) const;
    /// The parameter of the nearest point between two parameters.
    [[nodiscard]] double nearest(Xy place, double from, double to) const;

    [[nodiscard]] Segment mapped(const Affine& map) const;
    /// Runs backwards if `to` is below `from`.
    [[nodiscard]] Segment between(double from, double to) const;
    /// With its ends moved a little. An arc of a circle stays one, or becomes two.
    [[nodiscard]] std::vector<Segment> refitted(Xy from, Xy to) const;
    [[nodiscard]] Curve curve() const;
};

} // namespace iganet::dxf
