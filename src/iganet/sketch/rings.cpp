#include "iganet/sketch/rings.h"

#include <algorithm>

namespace iganet {
namespace {

/// A ring takes this share of the way to the next loop. With a mitre it stays below a half.
constexpr double ring_share = 0.38;
constexpr double longest_mitre = 1.15;
constexpr double smooth_turn = 5 * one_degree;
constexpr double cornered_turn = 35 * one_degree;
constexpr double sharpest_turn = 125 * one_degree;
constexpr double least_ring_sine = 0.3;
constexpr int hole_samples = 32;
/// A layer's outer radius is at most so many times its inner one.
constexpr double layer_growth = 3.5;
constexpr int most_layers = 8;
/// A hole that leaves less room than this share of its radius is like any other boundary.
constexpr double thinnest_ring = 0.15;

} // namespace

double distance_to(const Arrangement& arrangement, const Figure& figure, const Vec& point, int loop,
                   bool is_own, double reach) {
    const auto counts = [&](int i) {
        return (arrangement.segments()[i].owners[0].loop == loop) == is_own;
    };
    // The boxes bound it first, so that few segments are searched.
    for (int i = 0; i < count(figure.traces); ++i) {
        const Trace& trace = figure.traces[i];
        if (counts(i)) {
            reach = std::min(reach, (trace.low() - point).length() +
                                        (trace.high() - trace.low()).length());
        }
    }
    for (int i = 0; i < count(figure.traces); ++i) {
        reach =
            counts(i) ? std::min(reach, figure.traces[i].nearest(point, reach).distance) : reach;
    }
    return reach;
}

Rings::Rings(const Arrangement& arrangement, const Figure& figure)
    : arrangement_(&arrangement), figure_(&figure) {
    const std::vector<Segment>& segments = arrangement.segments();
    std::map<int, int> degrees;
    std::vector<std::vector<int>> of_loop(arrangement.loops().size());
    for (int i = 0; i < count(segments); ++i) {
        ++degrees[segments[i].ends[0]];
        ++degrees[segments[i].ends[1]];
        of_loop[segments[i].owners[0].loop].push_back(i);
    }
    const std::vector<double> areas = arrangement.areas(figure);
    for (int loop = 1; arrangement.is_hole(loop); ++loop) {
        if (std::ranges::all_of(of_loop[loop], [&](int i) {
                return segments[i].ends[0] < 0 || degrees[segments[i].ends[0]] == 2;
            })) {
            add(loop, of_loop[loop], areas[loop]);
        }
    }
}

void Rings::add(int loop, const std::vector<int>& segments, double area) {
    std::map<int, HoleSide> sides;
    Hole hole;
    const double outwards = area > 0 ? -1 : 1;
    for (int i = 0; i < count(segments); ++i) {
        const int next = segments[(i + 1) % count(segments)];
        const Path<double>& path = figure_->path(segments[i]);
        const Vec before = outwards * path.velocity(1).normalised().left();
        const Vec after = outwards * figure_->path(next).velocity(0).normalised().left();
        const double turn = -outwards * angle_between(before, after);
        if (turn < -smooth_turn || turn > sharpest_turn) {
            return;
        }
        const Vec mitre =
            std::min(longest_mitre, 1 / std::cos(turn / 2)) * (before + after).normalised();
        sides[segments[i]].mitres[1] = mitre - before;
        sides[next].mitres[0] = mitre - after;
        sides[next].loop = loop;
        sides[next].outwards = outwards;
        for (int k = 0; k < hole_samples; ++k) {
            const double from = static_cast<double>(k) / hole_samples;
            const double to = from + 1.0 / hole_samples;
            const double length = (path.at(to) - path.at(from)).length();
            const double bend = std::abs(angle_between(path.velocity(from), path.velocity(to)));
            hole.radius = std::min({hole.radius, length / bend,
                                    turn > cornered_turn ? hole_samples * length / 2 : HUGE_VAL});
        }
    }
    sides_.merge(sides);
    double depth = 0;
    for (const int segment : segments) {
        for (const double t : {0.125, 0.375, 0.625, 0.875}) {
            depth += offset(segment, t).length() / (4 * count(segments));
        }
    }
    hole.radius = std::min(hole.radius, std::sqrt(std::abs(area) / half_turn));
    const double ratio = depth / hole.radius;
    if (ratio < thinnest_ring) {
        std::erase_if(sides_, [&](const auto& entry) { return entry.second.loop == loop; });
        return;
    }
    const int layers = std::clamp(
        static_cast<int>(std::ceil(std::log1p(ratio) / std::log(layer_growth))), 1, most_layers);
    for (int k = 1; k < layers; ++k) {
        hole.layers.push_back(std::expm1(std::log1p(ratio) * k / layers) / ratio);
    }
    hole.layers.push_back(1);
    holes_[loop] = hole;
}

Vec Rings::normal(int segment, double t) const {
    return sides_.at(segment).outwards * figure_->path(segment).velocity(t).normalised().left();
}

Vec Rings::offset(int segment, double t) const {
    const HoleSide& side = sides_.at(segment);
    const Vec point = figure_->path(segment).at(t);
    const Vec direction = normal(segment, t) + between(side.mitres[0], side.mitres[1], t);
    double depth = ring_share * distance_to(*arrangement_, *figure_, point, side.loop, false);
    // A ball of twice the depth must find room beside the hole itself, where that is concave.
    for (int attempt = 0; attempt < 40; ++attempt) {
        const double needed = 1.8 * depth;
        if (distance_to(*arrangement_, *figure_, point + 2 * depth * normal(segment, t), side.loop,
                        true, needed) >= needed) {
            break;
        }
        depth *= 0.8;
    }
    return depth * direction;
}

bool Rings::fits(int segment, double t, const Vec& point) const {
    const Vec inner = figure_->path(segment).at(t);
    const double needed = 2 * (point - inner).length();
    return dot(point - inner, normal(segment, t)) > least_ring_sine * needed / 2 &&
           distance_to(*arrangement_, *figure_, inner, sides_.at(segment).loop, false, needed) >=
               needed;
}

} // namespace iganet
