#pragma once

#include <optional>
#include <string>

#include "iganet/geometry/geometry.h"

namespace iganet {

/// A point or a vector in the plane, as formulas of the parameters.
using PlanePoint = std::array<Expr, 2>;

/// A smooth piece of a loop.
struct Curve {
    enum class Kind : std::uint8_t { line, arc, conic, spline };

    Kind kind = Kind::line;
    /// The ends of a line or of an arc of a circle, or the control points of a spline. A conic has
    /// c, a and b, and runs through c + a cos(angle) + b sin(angle).
    std::vector<PlanePoint> points;
    Expr start; ///< the first angle of a conic
    Expr sweep; ///< of an arc or a conic, of either sign; 2 pi for a whole one
    /// Of a spline: open, so that it starts and ends in a control point. It may have corners.
    std::optional<KnotVector> knots;
    std::vector<double> weights;      ///< of a spline that is rational
    std::vector<std::string> names;   ///< the boundaries that it belongs to
    std::vector<std::string> aliases; ///< further ones, which are not listed
    /// Whether it is cut into equal parts only, so that it matches a shifted copy of itself.
    bool is_periodic = false;

    static Curve line(const PlanePoint& from, const PlanePoint& to) {
        return {.points = {from, to}};
    }
};

/// Curves that run head to tail and close, in either sense.
struct Loop {
    std::vector<Curve> curves;
    std::string region; ///< the name of its area, if any
    std::string place;  ///< what a message calls it
};

/// One planar part. Regions may lie inside each other, and share curves or parts of them with each
/// other, the outline and the holes. An area belongs to the smallest loop around it.
struct Sketch {
    Loop outline;
    std::vector<Loop> holes;
    std::vector<Loop> regions;
    std::vector<Geometry::Condition> conditions;
};

} // namespace iganet
