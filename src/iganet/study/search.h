#pragma once

#include <functional>
#include <optional>

#include "iganet/study/vectors.h"

/// A search moves in the unit cube: a point is a share of the way through each range.
namespace iganet::study {

/// [point][unknown] to [point][value]. A point with a value that is not finite has no answer.
struct Response {
    std::function<Rows(const Rows& points)> values;
    /// If there is one, a quicker way to the same, right to first order, where the points come in
    /// groups of `each`: a point, and then one or two close to it along each axis in turn.
    std::function<Rows(const Rows& points, int each)> by_gradients;

    Rows operator()(const Rows& points) const { return values(points); }
    /// With a `rule` applied to each point and its values.
    [[nodiscard]] Response
    then(const std::function<Vector(const Vector&, const Vector&)>& rule) const;
};

/// A response at a point, to first order.
struct LocalModel {
    Vector at;
    Vector values;
    Matrix jacobian; ///< [value, unknown]; zero where the points beside have no answer
    /// The unknown along which central differences show a slope to jump the most, if any does.
    std::optional<int> kink;
};

struct Differences {
    double step;
    /// Second order, from two more points for each unknown; otherwise first order, from one.
    bool central;
};

/// With one call of the response, and never outside the cube.
std::vector<LocalModel> linearise(const Response& response, const Rows& points,
                                  const Differences& differences);

/// Evenly spread, and the same for the same seed.
Rows scattered_points(int unknowns, int points, std::uint64_t seed);

/// The positions of at most `most` points, by rising score. Each is further than `distance` from
/// those before it, and has a finite score.
std::vector<int> best_apart(const Rows& points, const std::vector<double>& scores, double distance,
                            int most);

/// Where to start descents: the best of some scattered points, by the `score` of their values.
Rows promising_starts(const Response& response, const std::function<double(const Vector&)>& score,
                      const Rows& points, int most);

/// Points nearer than this, after a descent, are the same minimum.
inline constexpr double same_minimum = 0.01;

} // namespace iganet::study
