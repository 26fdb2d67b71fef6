#include "iganet/cad/dxf/nurbs.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"

namespace iganet::dxf {
namespace {

/// Boehm's insertion, until the knot appears `degree` times.
void saturate(Nurbs& spline, double knot) {
    auto& [degree, knots, points, weights] = spline;
    for (int have = count(std::ranges::equal_range(knots, knot)); have < degree; ++have) {
        const int span =
            static_cast<int>(std::ranges::upper_bound(knots, knot) - knots.begin()) - 1;
        const int last = span - have;
        points.insert(points.begin() + last, Xy(points[last]));
        weights.insert(weights.begin() + last, double{weights[last]});
        for (int i = last; i > span - degree; --i) {
            const double share = (knot - knots[i]) / (knots[i + degree] - knots[i]);
            const double weight = std::lerp(weights[i - 1], weights[i], share);
            points[i] = points[i - 1] + share * weights[i] / weight * (points[i] - points[i - 1]);
            weights[i] = weight;
        }
        knots.insert(knots.begin() + span + 1, knot);
    }
}

bool is_straight(const std::vector<Xy>& points) {
    const Xy chord = points.back() - points.front();
    const double slack = 1e-9 * std::norm(chord);
    return slack > 0 && std::ranges::all_of(points, [&](Xy point) {
               const Xy offset = point - points.front();
               return std::abs(cross(chord, offset)) <= slack &&
                      dot(offset, offset - chord) <= slack;
           });
}

/// The derivatives at the points of the cubic spline through them, with these steps between them.
std::vector<Xy> slopes_of(const std::vector<Xy>& fit, const std::vector<double>& steps,
                          bool is_closed, Xy first, Xy last) {
    const int n = count(steps);
    const auto chord = [&](int i) { return (fit[i + 1] - fit[i]) / steps[i]; };
    std::vector<Xy> slopes(n + 1);
    // The system is diagonally dominant: each sweep at least halves the error.
    for (int sweep = 0; sweep < 60; ++sweep) {
        for (int i = is_closed ? 0 : 1; i < n; ++i) {
            const int before = (i + n - 1) % n;
            slopes[i] = (steps[i] * (3.0 * chord(before) - slopes[before]) +
                         steps[before] * (3.0 * chord(i) - slopes[i + 1])) /
                        (2 * (steps[i] + steps[before]));
        }
        if (is_closed) {
            slopes[n] = slopes[0];
        } else {
            slopes[0] = first != Xy() ? first / std::abs(first) : 1.5 * chord(0) - 0.5 * slopes[1];
            slopes[n] =
                last != Xy() ? last / std::abs(last) : 1.5 * chord(n - 1) - 0.5 * slopes[n - 1];
        }
    }
    return slopes;
}

} // namespace

Nurbs Nurbs::through(std::vector<Xy> fit, bool is_closed, Xy first_tangent, Xy last_tangent) {
    if (is_closed && !fit.empty()) {
        fit.push_back(fit.front());
    }
    const auto is_same = [](Xy a, Xy b) { return std::abs(a - b) <= 1e-12 * std::abs(a) + 1e-30; };
    fit.erase(std::unique(fit.begin(), fit.end(), is_same), fit.end());
    if (fit.size() < 2) {
        throw InputError("it has no control points, and fewer than two fit points");
    }
    Nurbs result{.knots = {0, 0, 0, 0}, .points = {fit.front()}};
    std::vector<double> steps;
    for (int i = 0; i + 1 < count(fit); ++i) {
        steps.push_back(std::abs(fit[i + 1] - fit[i]));
        result.knots.push_back(result.knots.back() + steps.back());
    }
    result.knots.insert(result.knots.end(), 3, double{result.knots.back()});
    const std::vector<Xy> slopes = slopes_of(fit, steps, is_closed, first_tangent, last_tangent);
    // Each control point is the blossom at three knots in a row.
    for (int i = 0; i < count(steps); ++i) {
        const double before = i > 0 ? steps[i - 1] : 0;
        const Xy bend = 3.0 * (fit[i + 1] - fit[i]) / steps[i] - 2.0 * slopes[i] - slopes[i + 1];
        result.points.push_back(fit[i] + ((steps[i] - before) * slopes[i] - before * bend) / 3.0);
    }
    result.points.push_back(fit.back() - steps.back() / 3 * slopes.back());
    result.points.push_back(fit.back());
    return result;
}

void Nurbs::complete(bool is_closed) {
    const int n = count(points);
    if (degree < 1 || degree > limits::degree || n < 2) {
        throw InputError(fmt::format("it has degree {} and {} control points; it needs a degree "
                                     "from 1 to {}, and more points than that",
                                     degree, n, limits::degree));
    }
    if (weights.empty()) {
        weights.assign(n, 1);
    }
    if (count(weights) != n || std::ranges::min(weights) < 1e-30) {
        throw InputError("it needs a positive weight for each control point, or none");
    }
    if (knots.empty()) {
        for (int i = is_closed ? 0 : -degree; i <= n; ++i) {
            knots.push_back(is_closed ? i : std::min(std::max(i, 0), n - degree));
        }
    }
    if (is_closed && count(knots) == n + 1) {
        const double period = knots.back() - knots.front();
        for (int i = 0; i < degree; ++i) {
            points.push_back(Xy(points[i]));
            weights.push_back(double{weights[i]});
            knots.push_back(knots[knots.size() - n] + period);
            knots.insert(knots.begin(), knots[n - 1] - period);
        }
    }
    if (count(points) <= degree || count(knots) != count(points) + degree + 1) {
        throw InputError(fmt::format("{} control points and {} knots do not fit degree {}", n,
                                     knots.size(), degree));
    }
    const double range = knots[points.size()] - knots[degree];
    for (int i = 1; i < count(knots); ++i) {
        if (std::abs(knots[i] - knots[i - 1]) <= 1e-10 * range) {
            knots[i] = knots[i - 1];
        }
    }
    if (!std::ranges::is_sorted(knots) || range < 1e-30) {
        throw InputError("its knots do not rise");
    }
}

std::vector<Segment> Nurbs::segments() const {
    std::vector<double> ends = {knots[degree]};
    const double high = knots[points.size()];
    for (int i = degree + 1; knots[i] < high; ++i) {
        // Where a knot appears `degree` times, the curve passes through a control point.
        if (knots[i] > knots[i - 1] && knots[i + degree - 1] == knots[i]) {
            const Xy turn = (points[i] - points[i - 1]) * std::conj(points[i - 1] - points[i - 2]);
            if (knots[i + degree] == knots[i] || turn == Xy() || std::abs(std::arg(turn)) > 1e-4) {
                ends.push_back(knots[i]);
            }
        }
    }
    ends.push_back(high);
    std::vector<Segment> result;
    for (int i = 0; i + 1 < count(ends); ++i) {
        const Segment piece = between(ends[i], ends[i + 1]);
        result.push_back(is_straight(piece.points)
                             ? Segment::line(piece.points.front(), piece.points.back())
                             : piece);
    }
    return result;
}

Segment Nurbs::between(double from, double to) const {
    const auto after = [](const std::vector<double>& all, double knot) {
        return static_cast<int>(std::ranges::upper_bound(all, knot) - all.begin());
    };
    const auto before = [](const std::vector<double>& all, double knot) {
        return static_cast<int>(std::ranges::lower_bound(all, knot) - all.begin());
    };
    // A cut beside a knot would leave a sliver of an element.
    const auto snapped = [&](double knot) {
        const double slack = 1e-8 * std::abs(to - from);
        const int next = before(knots, knot - slack);
        return next < count(knots) && knots[next] <= knot + slack ? knots[next] : knot;
    };
    const double low = snapped(std::min(from, to));
    const double high = snapped(std::max(from, to));
    // The control points that act on the piece.
    const auto window = [&](const Nurbs& all) {
        const int first = after(all.knots, low) - degree - 1;
        const int end = before(all.knots, high);
        return Nurbs{degree,
                     {all.knots.begin() + first, all.knots.begin() + end + degree + 1},
                     {all.points.begin() + first, all.points.begin() + end},
                     all.weights.empty() ? std::vector<double>(end - first, 1)
                                         : std::vector<double>(all.weights.begin() + first,
                                                               all.weights.begin() + end)};
    };
    Nurbs piece = window(*this);
    saturate(piece, low);
    saturate(piece, high);
    piece = window(piece);
    piece.knots.front() = low;
    piece.knots.back() = high;
    if (to < from) {
        std::ranges::reverse(piece.points);
        std::ranges::reverse(piece.weights);
    }
    if (std::ranges::min(piece.weights) == std::ranges::max(piece.weights)) {
        piece.weights.clear();
    }
    return {.kind = Curve::Kind::spline,
            .points = piece.points,
            .knots = KnotVector(degree, piece.knots).mapped(0, 1, to < from),
            .weights = piece.weights};
}

} // namespace iganet::dxf
