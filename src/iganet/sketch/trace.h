#pragma once

#include "iganet/sketch/path.h"

namespace iganet {

/// A path of one case, covered with chords for questions of distance.
class Trace {
public:
    struct Foot {
        double t = 0;
        double distance = HUGE_VAL;
    };
    /// Of parameters.
    using Range = std::array<double, 2>;

    explicit Trace(Path<double> path);

    [[nodiscard]] const Path<double>& path() const { return path_; }
    /// The corners of a box around it.
    [[nodiscard]] const Vec& low() const { return low_; }
    [[nodiscard]] const Vec& high() const { return high_; }

    /// The nearest point; none, at an infinite distance, unless it is nearer than `reach`.
    [[nodiscard]] Foot nearest(const Vec& point, double reach = HUGE_VAL) const;
    /// The angle that it sweeps out as seen from a point that is not on it.
    [[nodiscard]] double angle_from(const Vec& point) const;
    /// Roughly, the signed area that it sweeps out as seen from a point.
    [[nodiscard]] double area_from(const Vec& point) const;
    /// The parameters on both of some place where two parts come within `tolerance` of each other.
    /// A trace may be held against itself.
    [[nodiscard]] std::optional<Range> contact(const Range& own, const Trace& other,
                                               const Range& others, double tolerance) const;

private:
    struct Chord {
        Range range;
        Vec first;
        Vec last;
        double slack = 0; ///< the path is no further from it
    };

    [[nodiscard]] Chord chord(double from, double to) const;
    [[nodiscard]] std::array<Chord, 2> halves(const Chord& whole) const;
    [[nodiscard]] std::vector<Chord> chords_within(const Range& range) const;
    [[nodiscard]] double angle_of(const Chord& part, const Vec& point) const;
    [[nodiscard]] std::optional<Range> contact(const Chord& own, const Trace& other,
                                               const Chord& others, double tolerance) const;

    Path<double> path_;
    std::vector<Chord> chords_;
    Vec low_{HUGE_VAL, HUGE_VAL};
    Vec high_{-HUGE_VAL, -HUGE_VAL};
};

/// The parameter between two others at which a path is nearest to a point, if it has one minimum
/// there.
double foot_on(const Path<double>& path, const Vec& point, double from, double to);

} // namespace iganet
