#include "iganet/cad/dxf/segment.h"

#include <fmt/format.h>

#include "iganet/base/limits.h"
#include "iganet/cad/dxf/nurbs.h"

namespace iganet::dxf {

std::string spelt(Xy place) {
    const auto tidy = [&](double x) {
        return std::abs(x) <= 1e-12 * (1 + std::abs(place)) ? 0 : x;
    };
    return fmt::format("({:.7g}, {:.7g})", tidy(place.real()), tidy(place.imag()));
}

Segment Segment::conic(Xy centre, Xy a, Xy b, double start, double sweep) {
    return {.kind = Curve::Kind::conic, .points = {centre, a, b}, .start = start, .sweep = sweep};
}

Segment Segment::bulging(Xy from, Xy to, double bulge) {
    // The centre of a flatter arc is so far away that its ends would drown in rounding.
    if (std::abs(bulge) < 1e-6) {
        return line(from, to);
    }
    const Xy centre = (from + to) / 2.0 + (to - from) * Xy(0, (1 - bulge * bulge) / (4 * bulge));
    const double radius = std::abs(from - centre);
    return conic(centre, radius, {0, radius}, std::arg(from - centre), 4 * std::atan(bulge));
}

Xy Segment::at(double t) const {
    if (is_conic()) {
        const double angle = start + t * sweep;
        return points[0] + points[1] * std::cos(angle) + points[2] * std::sin(angle);
    }
    if (!knots) {
        return t == 1 ? points[1] : points[0] + t * (points[1] - points[0]);
    }
    std::array<double, limits::degree + 1> values{};
    const int first = knots->evaluate(t, 0, values);
    Xy sum;
    double weight = 0;
    for (int k = 0; k <= knots->degree(); ++k) {
        const double share = values[k] * (weights.empty() ? 1 : weights[first + k]);
        sum += share * points[first + k];
        weight += share;
    }
    return sum / weight;
}

int Segment::steps() const {
    if (is_conic()) {
        return 6 + static_cast<int>(128 * std::abs(sweep) / full_turn);
    }
    return is_line() ? 1 : 32 + 8 * count(points);
}

std::vector<Xy> Segment::polygon(double from, double to) const {
    const int pieces = is_line() ? 1 : 2 + static_cast<int>(steps() * std::abs(to - from));
    std::vector<Xy> result;
    for (int i = 0; i <= pieces; ++i) {
        result.push_back(at(std::lerp(from, to, static_cast<double>(i) / pieces)));
    }
    return result;
}

double Segment::nearest(Xy place, double from, double to) const {
    const auto on_chord = [&](Xy a, Xy b) {
        return a == b ? 0 : std::clamp(dot(place - a, b - a) / std::norm(b - a), 0.0, 1.0);
    };
    const std::vector<Xy> corners = polygon(from, to);
    const double step = (to - from) / (count(corners) - 1);
    double best = from;
    double least = HUGE_VAL;
    for (int i = 0; i + 1 < count(corners); ++i) {
        const double share = on_chord(corners[i], corners[i + 1]);
        const double away = std::norm(corners[i] + share * (corners[i + 1] - corners[i]) - place);
        if (away < least) {
            least = away;
            best = from + (i + share) * step;
        }
    }
    // The same on ever shorter chords.
    for (int halvings = 0; !is_line() && halvings < 24; ++halvings) {
        const double low = std::max(from, best - std::ldexp(step, -halvings));
        const double high = std::min(to, best + std::ldexp(step, -halvings));
        best = std::lerp(low, high, on_chord(at(low), at(high)));
    }
    return best;
}

Segment Segment::mapped(const Affine& map) const {
    Segment result = *this;
    for (int i = 0; i < count(points); ++i) {
        result.points[i] = is_conic() && i > 0 ? map.vector(points[i]) : map.point(points[i]);
    }
    return result;
}

Segment Segment::between(double from, double to) const {
    if (is_conic()) {
        return conic(points[0], points[1], points[2], start + from * sweep, (to - from) * sweep);
    }
    if (!knots) {
        return line(at(from), at(to));
    }
    return Nurbs{knots->degree(), knots->knots(), points, weights}.between(from, to);
}

std::vector<Segment> Segment::refitted(Xy from, Xy to) const {
    Segment result = *this;
    if (!is_conic()) {
        result.points.front() = from;
        result.points.back() = to;
        return {result};
    }
    const double rounding = 1e-14 * (std::abs(points[0]) + std::abs(points[1]));
    if (std::abs(from - at(0)) <= rounding && std::abs(to - at(1)) <= rounding) {
        return {result};
    }
    if (std::abs(sweep) > 0.75 * full_turn) { // Its short chord would say little of its size.
        return {between(0, 0.5).refitted(from, at(0.5)).front(),
                between(0.5, 1).refitted(at(0.5), to).front()};
    }
    const Xy factor = (to - from) / (at(1) - at(0));
    return {mapped({from - factor * at(0), factor, factor * Xy(0, 1)})};
}

Curve Segment::curve() const {
    Curve result{.kind = kind, .start = start, .sweep = sweep, .knots = knots, .weights = weights};
    for (const Xy point : points) {
        result.points.push_back({point.real(), point.imag()});
    }
    return result;
}

} // namespace iganet::dxf
