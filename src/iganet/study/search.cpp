#include "iganet/study/search.h"

#include <algorithm>
#include <cmath>

#include "iganet/base/random.h"

namespace iganet::study {
namespace {

/// A slope that jumps by this share of the steepest one has a kink.
constexpr double kink_share = 0.01;
/// The fixed-point iterations for the root of the Kronecker sequence.
constexpr int kronecker_iterations = 50;
/// Starts lie this far apart for each unknown, in shares of the ranges, up to a bound.
constexpr double start_distance_per_unknown = 0.06;
constexpr double max_start_distance = 0.3;

std::vector<double> offsets_from(double share, const Differences& differences) {
    const double step = share + 2 * differences.step > 1 ? -differences.step : differences.step;
    if (!differences.central) {
        return {step};
    }
    return {step, share - step >= 0 && share - step <= 1 ? -step : 2 * step};
}

/// Its `answers` are those at the point, and then at the offsets along each axis.
LocalModel local_from(const Vector& point, std::span<const Vector> answers,
                      const Differences& differences) {
    const Vector& values = answers.front();
    LocalModel local{point, values, Matrix::Zero(values.size(), point.size())};
    Matrix jumps = local.jacobian;
    std::size_t next = 1;
    for (int i = 0; i < count(point); ++i) {
        const std::vector<double> offsets = offsets_from(point[i], differences);
        Rows quotients;
        for (const double offset : offsets) {
            if (Vector quotient = (answers[next++] - values) / offset; quotient.allFinite()) {
                quotients.push_back(std::move(quotient));
            }
        }
        if (!quotients.empty()) {
            local.jacobian.col(i) = quotients[0];
        }
        if (quotients.size() == 2) {
            // The slope of the parabola through all three.
            jumps.col(i) = quotients[1] - quotients[0];
            local.jacobian.col(i) += offsets[0] / (offsets[0] - offsets.back()) * jumps.col(i);
        }
    }
    double sharpest = kink_share;
    for (int value = 0; value < count(values); ++value) {
        const double steepness = local.jacobian.row(value).cwiseAbs().maxCoeff();
        int axis = 0;
        const double jump = jumps.row(value).cwiseAbs().maxCoeff(&axis);
        if (jump > sharpest * steepness && steepness > 0) {
            sharpest = jump / steepness;
            local.kink = axis;
        }
    }
    return local;
}

} // namespace

Response Response::then(const std::function<Vector(const Vector&, const Vector&)>& rule) const {
    const auto applied = [rule](const Rows& points, Rows rows) {
        std::ranges::transform(points, rows, rows.begin(), rule);
        return rows;
    };
    Response next{
        [applied, first = values](const Rows& points) { return applied(points, first(points)); }};
    if (by_gradients) {
        next.by_gradients = [applied, first = by_gradients](const Rows& points, int each) {
            return applied(points, first(points, each));
        };
    }
    return next;
}

std::vector<LocalModel> linearise(const Response& response, const Rows& points,
                                  const Differences& differences) {
    Rows asked;
    for (const Vector& point : points) {
        asked.push_back(point);
        for (int i = 0; i < count(point); ++i) {
            for (const double offset : offsets_from(point[i], differences)) {
                asked.emplace_back(point)[i] += offset;
            }
        }
    }
    const Rows answers = response.by_gradients && !points.empty()
                             ? response.by_gradients(asked, count(asked) / count(points))
                             : response(asked);
    std::vector<LocalModel> locals;
    for (const Vector& point : points) {
        const std::size_t first = locals.size() * (answers.size() / points.size());
        locals.push_back(local_from(point, std::span(answers).subspan(first), differences));
    }
    return locals;
}

Rows scattered_points(int unknowns, int points, std::uint64_t seed) {
    // A Kronecker sequence on the powers of this root, which in one dimension is the golden ratio.
    double root = 2;
    for (int i = 0; i < kronecker_iterations; ++i) {
        root = std::pow(1 + root, 1.0 / (unknowns + 1));
    }
    const Draws draws(seed, Purpose::sample);
    Rows rows(points, Vector::Zero(unknowns));
    for (int i = 0; i < unknowns; ++i) {
        for (int point = 0; point < points; ++point) {
            rows[point][i] = std::fmod(draws.uniform(0, i) + point * std::pow(root, -1 - i), 1);
        }
    }
    return rows;
}

std::vector<int> best_apart(const Rows& points, const std::vector<double>& scores, double distance,
                            int most) {
    std::vector<int> order;
    for (int i = 0; i < count(points); ++i) {
        if (std::isfinite(scores[i])) {
            order.push_back(i);
        }
    }
    std::ranges::stable_sort(order, {}, [&](int i) { return scores[i]; });
    std::vector<int> chosen;
    for (const int i : order) {
        if (count(chosen) < most && std::ranges::all_of(chosen, [&](int other) {
                return max_norm(points[i] - points[other]) > distance;
            })) {
            chosen.push_back(i);
        }
    }
    return chosen;
}

Rows promising_starts(const Response& response, const std::function<double(const Vector&)>& score,
                      const Rows& points, int most) {
    std::vector<double> scores;
    for (const Vector& values : response(points)) {
        scores.push_back(values.allFinite() ? score(values) : NAN);
    }
    const double distance =
        std::min(max_start_distance, start_distance_per_unknown * count(points.front()));
    Rows starts;
    for (const int i : best_apart(points, scores, distance, most)) {
        starts.push_back(points[i]);
    }
    return starts;
}

} // namespace iganet::study
