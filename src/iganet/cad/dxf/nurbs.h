#pragma once

#include "iganet/cad/dxf/segment.h"

namespace iganet::dxf {

/// A spline as a file may have it: its knots need not repeat at the ends, and may repeat too often.
struct Nurbs {
    int degree = 3;
    std::vector<double> knots;
    std::vector<Xy> points;
    std::vector<double> weights; ///< or none

    /// The cubic that drawing programs lay through fit points: over the length of the chords, with
    /// no curvature at an end whose tangent is zero.
    static Nurbs through(std::vector<Xy> fit, bool is_closed, Xy first_tangent, Xy last_tangent);

    /// Supplies what a file leaves out: the knots, or the points that a periodic spline repeats.
    /// Throws an InputError if it is no spline then.
    void complete(bool is_closed);

    /// The pieces between its corners. Straight ones are lines.
    [[nodiscard]] std::vector<Segment> segments() const;
    /// Runs backwards if `to` is below `from`.
    [[nodiscard]] Segment between(double from, double to) const;
};

} // namespace iganet::dxf
