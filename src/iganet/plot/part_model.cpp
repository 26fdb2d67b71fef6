#include "iganet/plot/part_model.h"

#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/geometry/description.h"
#include "iganet/geometry/patch_samples.h"

namespace iganet {
namespace {

constexpr Colour plain_colour = {0.87, 0.88, 0.90};
/// A thinner part is stretched to this share of its length, or its rim would not be seen.
constexpr double least_thickness = 0.04;

/// Steps of the golden angle keep the hues of any number of neighbours apart.
Colour distinct_colour(int index, double saturation, double value) {
    const double hue = 6 * std::fmod(0.58 + 0.381966 * index, 1.0);
    value *= 1 - 0.09 * (index % 3);
    Colour colour;
    for (int i = 0; i < 3; ++i) {
        const double phase = std::fmod(5 - 2 * i + hue, 6.0);
        colour[i] = value * (1 - saturation * std::clamp(std::min(phase, 4 - phase), 0.0, 1.0));
    }
    return colour;
}

/// Sorts the members of overlapping sets by the sets that hold them, and returns each one's group.
template <class Member>
std::map<Member, int> group_by_names(const NamedSets<Member>& sets,
                                     std::vector<PartModel::Group>& groups,
                                     std::vector<PartModel::Name>& names) {
    std::map<Member, std::vector<int>> holders;
    for (int set = 0; set < count(sets); ++set) {
        names.push_back({sets[set].first});
        for (const Member& member : sets[set].second) {
            holders[member].push_back(set);
        }
    }
    std::map<std::vector<int>, int> known;
    std::map<Member, int> group_of;
    const auto size = [&](int set) { return sets[set].second.size(); };
    for (const auto& [name, members] : sets) {
        for (const Member& member : members) {
            const std::vector<int>& own = holders[member];
            const std::size_t least = size(std::ranges::min(own, {}, size));
            if (members.size() > least) { // The groups come in the order of their labels.
                continue;
            }
            const auto [entry, is_new] = known.try_emplace(own, count(groups));
            group_of[member] = entry->second;
            if (!is_new) {
                continue;
            }
            std::vector<std::string> narrowest;
            for (const int set : own) {
                names[set].groups.push_back(entry->second);
                if (size(set) == least) {
                    narrowest.push_back(sets[set].first);
                }
            }
            groups.push_back({join(narrowest)});
        }
    }
    return group_of;
}

PartModel::Piece sampled_piece(const Geometry& geometry, const PatchSamples& samples,
                               const std::optional<Side>& side) {
    constexpr int least = 3;
    Grid grid;
    for (const KnotVector& axis : samples.basis()) {
        const int wanted = geometry.samples_per_axis(geometry.axes() == 3 ? 24 : 40, least);
        const bool is_straight = axis.degree() == 1 && geometry.map.empty() &&
                                 (geometry.dimension() < 3 || wanted == least);
        grid.push_back(element_samples(axis, is_straight ? 1 : parts_of(wanted, axis.elements())));
    }
    if (side) {
        grid = restricted(grid, samples.basis(), *side);
    }
    PartModel::Piece piece{.columns = 1};
    for (const Rule& rule : grid) {
        piece.columns = piece.columns == 1 ? count(rule.points) : piece.columns;
    }
    for (const Point& point : samples.images(grid)) {
        piece.points.push_back({point[0], point[1], point[2]});
    }
    return piece;
}

void normalise(PartModel& model, const GeometrySamples& samples, bool may_stretch) {
    Box box;
    for (const PartModel::Piece& piece : model.pieces) {
        for (const Position& point : piece.points) {
            box.add(to_point(point));
        }
    }
    model.remark = fmt::format("{} to {}", samples.format(box.low), samples.format(box.high));
    const Point extents = moved(box.high, -1, box.low);
    const double longest = std::ranges::max(extents);
    for (int axis = 0; axis < 3; ++axis) {
        model.centre[axis] = std::midpoint(box.low[axis], box.high[axis]);
        model.units[axis] = longest;
        if (may_stretch && extents[axis] > 0 && extents[axis] < least_thickness * longest / 2) {
            model.units[axis] = extents[axis] / least_thickness;
            model.remark += fmt::format("; {} is stretched {:.3g} times", "xyz"[axis],
                                        longest / model.units[axis]);
        }
    }
    for (PartModel::Piece& piece : model.pieces) {
        for (Position& point : piece.points) {
            for (int axis = 0; axis < 3; ++axis) {
                point[axis] = (point[axis] - model.centre[axis]) / model.units[axis];
            }
        }
    }
}

} // namespace

PartModel model_part(const Geometry& geometry, const std::vector<double>& parameters) {
    PartModel model{.dimension = geometry.dimension(), .is_solid = geometry.axes() == 3};
    const std::map<Side, int> face_of =
        group_by_names(listed_sides(geometry), model.faces, model.side_names);
    std::map<int, int> zone_of =
        group_by_names(listed_regions(geometry), model.zones, model.region_names);
    for (int face = 0; face < count(model.faces); ++face) {
        model.faces[face].colour =
            model.is_solid ? distinct_colour(face, 0.5, 0.98) : distinct_colour(face, 0.9, 0.8);
    }
    for (int zone = 0; zone < count(model.zones); ++zone) {
        model.zones[zone].colour = distinct_colour(zone, geometry.axes() == 2 ? 0.27 : 0.5, 1);
    }
    if (zone_of.size() < geometry.patches.size()) {
        for (int patch = 0; patch < count(geometry.patches); ++patch) {
            zone_of.try_emplace(patch, count(model.zones));
        }
        model.zones.push_back(
            {"(no region)", geometry.axes() == 1 ? Colour{0.6, 0.6, 0.63} : plain_colour});
    }

    const GeometrySamples samples(geometry, parameters);
    for (int patch = 0; !model.is_solid && patch < count(geometry.patches); ++patch) {
        model.pieces.push_back(sampled_piece(geometry, samples[patch], std::nullopt));
        model.pieces.back().zone = zone_of[patch];
    }
    for (const Side& side : geometry.all_sides()) {
        const auto face = face_of.find(side);
        const auto other = geometry.neighbour(side);
        const bool ends_zone = model.is_solid && !geometry.is_collapsed(side) &&
                               (!other || zone_of[other->patch] != zone_of[side.patch]);
        if (face != face_of.end() || ends_zone) {
            model.pieces.push_back(sampled_piece(geometry, samples[side], side));
            model.pieces.back().face = face == face_of.end() ? -1 : face->second;
            model.pieces.back().zone = ends_zone ? zone_of[side.patch] : -1;
        }
    }
    normalise(model, samples, !geometry.is_embedded());
    return model;
}

} // namespace iganet
