#include "iganet/geometry/topology.h"

#include <fmt/format.h>

#include "iganet/base/error.h"

namespace iganet {
namespace {

/// A line has collapsed if it is shorter than this share of the patch's extent along it.
constexpr double collapse_tolerance = 1e-5;
/// Sides that the file joins may be this share of their width apart, even beyond the tolerance.
constexpr double max_listed_gap = 2e-4;
/// Above this cosine of their angle, two patches lie on the same side of where they meet.
constexpr double overlap_cosine = 0.999;

bool has_no_extent(const Collapse& collapse, const PatchSamples& patch_samples) {
    return std::ranges::all_of(line_starts(collapse, patch_samples.shape()),
                               [&](std::int64_t entry) {
                                   return patch_samples.length_through(entry, collapse.axis) <
                                          collapse_tolerance * patch_samples.extent(collapse.axis);
                               });
}

std::vector<Collapse> find_collapses(const Geometry& geometry, const GeometrySamples& samples) {
    std::vector<Collapse> found;
    for (const Side& side : geometry.all_sides()) {
        for (int axis = 0; axis < geometry.axes(); ++axis) {
            if (axis == side.axis) {
                continue;
            }
            const PatchSamples& patch_samples = samples[side];
            const int third = 3 - axis - side.axis;
            if (has_no_extent({{side}, axis}, patch_samples)) {
                found.push_back({{side}, axis});
            } else if (third < geometry.axes() && third > side.axis) {
                for (const bool high : {false, true}) {
                    const Collapse edge{{side, {side.patch, third, high}}, axis};
                    if (has_no_extent(edge, patch_samples)) {
                        found.push_back(edge);
                    }
                }
            }
        }
    }
    return found;
}

void join_listed(Geometry& geometry, const GeometrySamples& samples) {
    for (const auto& [one, other] : geometry.listed_interfaces) {
        const auto [first, second] = std::minmax(one, other);
        if (first == second || geometry.is_collapsed(first) || geometry.slits.contains(first) ||
            geometry.slits.contains(second) || geometry.neighbour(first) == second) {
            continue;
        }
        const Interface fit = samples.best_fit(first, second);
        if (const double gap = samples.mismatch(fit);
            gap >
            std::max(samples.tolerance(first), max_listed_gap * samples[first].width(first))) {
            throw InputError(fmt::format(
                "the file joins side {} of {} to side {} of {}, but their points are up to {:.3g} "
                "apart: there is a gap or an overlap, or the two do not run alike from end to end",
                first.name(), geometry.name_of(first.patch), second.name(),
                geometry.name_of(second.patch), gap));
        }
        geometry.interfaces.push_back(fit);
    }
}

void join_coinciding(Geometry& geometry, const GeometrySamples& samples) {
    std::vector<Side> sides = geometry.outer_sides();
    std::erase_if(sides, [&](const Side& side) { return geometry.slits.contains(side); });
    std::vector<Point> centres;
    for (const Side& side : sides) {
        centres.push_back(samples[side].centre(side));
    }
    for (int i = 0; i < count(sides); ++i) {
        const double tolerance = samples.tolerance(sides[i]);
        for (int j = i + 1; j < count(sides); ++j) {
            if (!(distance(centres[i], centres[j]) < tolerance) ||
                (geometry.listed_outer.contains(sides[i]) &&
                 geometry.listed_outer.contains(sides[j]))) {
                continue;
            }
            // A patch that doubles back on itself is folded, which is found elsewhere.
            const Interface fit = samples.best_fit(sides[i], sides[j]);
            if (samples.mismatch(fit) < std::min(tolerance, samples.tolerance(sides[j])) &&
                (sides[i].patch != sides[j].patch || samples.cosine(fit) < overlap_cosine)) {
                geometry.interfaces.push_back(fit);
            }
        }
    }
}

/// The periodic pairs under one translation.
std::vector<Interface> pairs_under(const Point& shift, const std::vector<Side>& sides,
                                   const GeometrySamples& samples) {
    std::vector<Interface> pairs;
    for (const Side& first : sides) {
        const Point centre = moved(samples[first].centre(first), 1, shift);
        const double tolerance = samples.tolerance(first);
        for (const Side& second : sides) {
            if (first < second || length(shift) > tolerance) {
                if (distance(centre, samples[second].centre(second)) < tolerance) {
                    const Interface fit = samples.best_fit(first, second, shift);
                    if (samples.mismatch(fit, shift) < tolerance && samples.cosine(fit) < 0) {
                        pairs.push_back(fit);
                    }
                }
            }
        }
    }
    return pairs;
}

} // namespace

void connect(Geometry& geometry, const GeometrySamples& samples) {
    geometry.collapses = find_collapses(geometry, samples);
    geometry.interfaces.clear();
    join_listed(geometry, samples);
    join_coinciding(geometry, samples);
    std::ranges::sort(geometry.interfaces, {},
                      [](const Interface& one) { return std::pair(one.first, one.second); });
    for (const Interface& interface : geometry.interfaces) {
        // Surfaces may meet at any angle.
        if (samples.cosine(interface) > overlap_cosine) {
            const Side& side = interface.first;
            throw InputError(fmt::format(
                "{} and {} overlap: both lie on the same side of where they meet, near {}",
                geometry.name_of(side.patch), geometry.name_of(interface.second.patch),
                samples.format(samples[side].centre(side))));
        }
    }
}

std::vector<Interface> pair_shifted(std::vector<Side> sides, const GeometrySamples& samples) {
    std::vector<Interface> pairs;
    while (!sides.empty()) {
        // Of the translations that pair the first side, take the one that pairs the most sides.
        const Side side = sides.front();
        std::vector<Interface> best;
        double shortest = HUGE_VAL;
        for (const Side& other : std::span(sides).subspan(1)) {
            const Point shift = moved(samples[other].centre(other), -1, samples[side].centre(side));
            const std::vector<Interface> made = pairs_under(shift, sides, samples);
            if (!made.empty() && made.front().first == side &&
                std::pair(made.size(), -length(shift)) > std::pair(best.size(), -shortest)) {
                best = made;
                shortest = length(shift);
            }
        }
        std::erase(sides, side);
        for (const Interface& pair : best) {
            std::erase_if(sides, [&](const Side& one) { return pair.has(one); });
            pairs.push_back(pair);
        }
    }
    return pairs;
}

} // namespace iganet
