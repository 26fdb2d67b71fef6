#pragma once

#include <map>

#include "iganet/formula/expr.h"
#include "iganet/geometry/side.h"
#include "iganet/spline/knots.h"

namespace iganet {

/// A B-spline or NURBS patch whose points and weights may depend on the parameters.
struct Patch {
    TensorBasis basis;
    int dimension = 0;         ///< of physical space
    std::vector<Expr> points;  ///< [function, coordinate], not multiplied by the weights
    std::vector<Expr> weights; ///< none for a B-spline
    int number = 0;            ///< what its file calls it

    /// The patch whose axis i runs from bounds[i][0] to bounds[i][1].
    static Patch box(const std::vector<std::array<Expr, 2>>& bounds);

    [[nodiscard]] int axes() const { return count(basis); }
    [[nodiscard]] bool is_rational() const { return !weights.empty(); }
    /// [component, function]: the coordinates times the weights and then, if any, the weights.
    [[nodiscard]] std::vector<Expr> homogeneous_points() const;
    /// Whether the two sides across an axis have the same points.
    [[nodiscard]] bool closes_along(int axis) const;

    /// Throws an InputError unless counts, degrees and weights are sound. Then drops what says
    /// nothing: equal weights, and last coordinates that are the same for every point.
    void validate_and_simplify();
};

/// The parametric axis of time runs from 0 to 1.
struct TimeSpan {
    Expr start;
    Expr end;

    [[nodiscard]] Expr duration() const { return end - start; }
    [[nodiscard]] Expr at(const Expr& share) const { return start + duration() * share; }
    [[nodiscard]] Expr share(const Expr& time) const {
        return time.same_as(end) ? 1 : (time - start) / duration();
    }
    /// Whether a share lies within the span, up to the digits that people type.
    static bool holds(double share) { return share >= -slack && share <= 1 + slack; }

    static constexpr double slack = 1e-6;
};

/// A family of domains. That of an ODE is one patch without axes.
struct Geometry {
    std::vector<Patch> patches;
    /// The point that (x, y, z) moves to; empty for none.
    std::vector<Expr> map;
    /// The parts of the boundary that the file names or numbers.
    std::map<std::string, std::vector<Side>> boundaries;
    /// The share of the volume that may be turned inside out, with no more than a warning.
    double tolerated_fold = 0;
    std::optional<TimeSpan> time;

    [[nodiscard]] int dimension() const { return patches.front().dimension; }
    /// The parametric axis of time, where there is time.
    [[nodiscard]] int time_axis() const { return patches.front().axes(); }
    /// Whether the shape in space differs from case to case.
    [[nodiscard]] bool has_parameters() const;
    [[nodiscard]] std::vector<Side> outer_sides() const;
    /// What a user means by "u0", "west", "2:u1" or the name of a boundary.
    [[nodiscard]] std::vector<Side> find_sides(std::string_view name) const;
};

} // namespace iganet
