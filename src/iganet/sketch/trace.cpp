#include "iganet/sketch/trace.h"

#include <algorithm>
#include <numeric>

namespace iganet {
namespace {

constexpr double chord_sweep = 31 * one_degree;
/// Between three samples, a path may stray further than at them.
constexpr double slack_margin = 1.5;
constexpr double least_range = 1e-9;
constexpr int bisections = 40;

Trace::Foot onto_line(const Vec& point, const Vec& first, const Vec& last) {
    const Vec line = last - first;
    const double reach = dot(point - first, line);
    const double share = reach > 0 ? std::min(1.0, reach / dot(line, line)) : 0;
    return {share, (first + share * line - point).length()};
}

/// The distance of two straight segments, and how far along each it is taken.
std::pair<double, Trace::Range> closest_points(const Vec& a, const Vec& b, const Vec& c,
                                               const Vec& d) {
    const double area = cross(b - a, d - c);
    const Trace::Range crossing{cross(c - a, d - c) / area, cross(c - a, b - a) / area};
    std::pair<double, Trace::Range> best{HUGE_VAL, {}};
    if (std::ranges::all_of(crossing, [](double share) { return share >= 0 && share <= 1; })) {
        // On one line, rounding alone puts the crossing anywhere.
        best = {(between(a, b, crossing[0]) - between(c, d, crossing[1])).length(), crossing};
    }
    for (const double end : {0, 1}) {
        const Trace::Foot on_second = onto_line(end == 0 ? a : b, c, d);
        const Trace::Foot on_first = onto_line(end == 0 ? c : d, a, b);
        best = std::min({best,
                         {on_second.distance, {end, on_second.t}},
                         {on_first.distance, {on_first.t, end}}});
    }
    return best;
}

double distance_of_boxes(const Vec& low, const Vec& high, const Vec& other_low,
                         const Vec& other_high) {
    return Vec{std::max({0.0, low.x - other_high.x, other_low.x - high.x}),
               std::max({0.0, low.y - other_high.y, other_low.y - high.y})}
        .length();
}

} // namespace

double foot_on(const Path<double>& path, const Vec& point, double from, double to) {
    if (path.is_line()) {
        return std::clamp(path.parameter_of(point, 0), std::min(from, to), std::max(from, to));
    }
    for (int step = 0; step < bisections; ++step) {
        const double middle = std::midpoint(from, to);
        (dot(point - path.at(middle), path.velocity(middle)) * (to - from) > 0 ? from : to) =
            middle;
    }
    return std::midpoint(from, to);
}

Trace::Trace(Path<double> path) : path_(std::move(path)) {
    const std::vector<double> ends = path_.breakpoints();
    const int pieces = path_.spline ? 2 * path_.spline->knots.degree()
                                    : 1 + static_cast<int>(std::abs(path_.sweep) / chord_sweep);
    for (int span = 0; span + 1 < count(ends); ++span) {
        const auto end = [&](double i) {
            return std::lerp(ends[span], ends[span + 1], i / pieces);
        };
        for (int i = 0; i < pieces; ++i) {
            const Chord& part = chords_.emplace_back(chord(end(i), end(i + 1)));
            for (const Vec& point : {part.first, part.last}) {
                low_ = {std::min(low_.x, point.x - part.slack),
                        std::min(low_.y, point.y - part.slack)};
                high_ = {std::max(high_.x, point.x + part.slack),
                         std::max(high_.y, point.y + part.slack)};
            }
        }
    }
}

Trace::Chord Trace::chord(double from, double to) const {
    Chord result{{from, to}, path_.at(from), path_.at(to)};
    for (int i = 1; i < 4 && !path_.is_line(); ++i) {
        const Vec point = path_.at(std::lerp(from, to, i / 4.0));
        result.slack = std::max(
            result.slack, slack_margin * onto_line(point, result.first, result.last).distance);
    }
    return result;
}

std::array<Trace::Chord, 2> Trace::halves(const Chord& whole) const {
    const double middle = std::midpoint(whole.range[0], whole.range[1]);
    return {chord(whole.range[0], middle), chord(middle, whole.range[1])};
}

std::vector<Trace::Chord> Trace::chords_within(const Range& range) const {
    std::vector<Chord> result;
    for (const Chord& part : chords_) {
        const Range common{std::max(part.range[0], range[0]), std::min(part.range[1], range[1])};
        if (common[0] < common[1]) {
            result.push_back(common == part.range ? part : chord(common[0], common[1]));
        }
    }
    return result;
}

Trace::Foot Trace::nearest(const Vec& point, double reach) const {
    Foot best;
    if (distance_of_boxes(point, point, low_, high_) >= reach) {
        return best;
    }
    double bound = reach;
    for (const Chord& part : chords_) {
        bound = std::min(bound, onto_line(point, part.first, part.last).distance + part.slack);
    }
    for (const Chord& part : chords_) {
        if (onto_line(point, part.first, part.last).distance - part.slack <= bound) {
            const double t = foot_on(path_, point, part.range[0], part.range[1]);
            if (const double distance = (path_.at(t) - point).length();
                distance < std::min(reach, best.distance)) {
                best = {t, distance};
            }
        }
    }
    return best;
}

double Trace::angle_of(const Chord& part, const Vec& point) const {
    if (onto_line(point, part.first, part.last).distance >= part.slack ||
        part.range[1] - part.range[0] < least_range) {
        return angle_between(part.first - point, part.last - point);
    }
    const auto [first, second] = halves(part);
    return angle_of(first, point) + angle_of(second, point);
}

double Trace::angle_from(const Vec& point) const {
    double angle = 0;
    for (const Chord& part : chords_) {
        angle += angle_of(part, point);
    }
    return angle;
}

double Trace::area_from(const Vec& point) const {
    double area = 0;
    for (const Chord& part : chords_) {
        // Archimedes: a parabola's segment has 4/3 of the area of its triangle.
        const Vec middle = path_.at(std::midpoint(part.range[0], part.range[1]));
        area += cross(part.first - point, part.last - point) / 2 +
                2 * cross(middle - part.first, part.last - part.first) / 3;
    }
    return area;
}

std::optional<Trace::Range> Trace::contact(const Chord& own, const Trace& other,
                                           const Chord& others, double tolerance) const {
    const auto [distance, shares] = closest_points(own.first, own.last, others.first, others.last);
    if (distance > own.slack + others.slack + tolerance) {
        return std::nullopt;
    }
    const bool splits_own = own.slack > others.slack;
    const Chord& looser = splits_own ? own : others;
    if (looser.slack <= tolerance / 4 || looser.range[1] - looser.range[0] < least_range) {
        return Range{std::lerp(own.range[0], own.range[1], shares[0]),
                     std::lerp(others.range[0], others.range[1], shares[1])};
    }
    for (const Chord& half : (splits_own ? *this : other).halves(looser)) {
        if (const auto found =
                contact(splits_own ? half : own, other, splits_own ? others : half, tolerance)) {
            return found;
        }
    }
    return std::nullopt;
}

std::optional<Trace::Range> Trace::contact(const Range& own, const Trace& other,
                                           const Range& others, double tolerance) const {
    if (distance_of_boxes(low_, high_, other.low_, other.high_) > tolerance) {
        return std::nullopt;
    }
    const std::vector<Chord> first = chords_within(own);
    const std::vector<Chord> second = other.chords_within(others);
    for (int i = 0; i < count(first); ++i) {
        for (int j = &other == this ? i + 2 : 0; j < count(second); ++j) {
            if (const auto found = contact(first[i], other, second[j], tolerance)) {
                return found;
            }
        }
    }
    return std::nullopt;
}

} // namespace iganet
