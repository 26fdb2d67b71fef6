#include "iganet/sketch/triangles.h"

#include "iganet/sketch/delaunay.h"

namespace iganet {
namespace {

constexpr int refinement_rounds = 40;
constexpr int node_growth = 8;
constexpr int spare_nodes = 400;
constexpr double lens_margin = 1.2;
/// An edge from a detail is at most so many times as long as the detail, and is else cut at half
/// of that.
constexpr double grading = 5;
constexpr double reflex_angle = 210 * one_degree;
constexpr double flat_angle = 150 * one_degree;
/// A curved edge leaves this share of the angle between the chords.
constexpr double least_opening = 0.4;

double length_of(const Front& front, const Front::Ends& ends) {
    return (front.nodes[ends.second].at - front.nodes[ends.first].at).length();
}

/// Splits the edges that have a node between them and their chords. Once there is none, the
/// chords cross no more than the curves do.
bool clear_lenses(Front& front) {
    std::vector<std::pair<Front::Ends, double>> cuts;
    for (const auto& [ends, edge] : front.edges()) {
        if (ends.first > ends.second || edge.right == edge.left || !front.may_split(ends)) {
            continue;
        }
        const Vec first = front.nodes[ends.first].at;
        const Vec scale = Vec{1, 0} / (front.nodes[ends.second].at - first);
        for (const Front::Node& node : front.nodes) {
            const auto [x, y] = scale * (node.at - first);
            const double height = lens_margin * x * (1 - x);
            if (height > 1e-9 && y > edge.right * height - 1e-6 && y < edge.left * height + 1e-6) {
                cuts.emplace_back(ends, std::clamp(front.foot(ends, node.at), 0.02, 0.98));
                break;
            }
        }
    }
    for (const auto& [ends, share] : cuts) {
        front.split(ends, share);
    }
    return !cuts.empty();
}

/// Walks in from outside. Each edge of the front leads into or out of its loops.
std::vector<Triangle> fill_part(const Front& front) {
    std::vector<Vec> points;
    std::ranges::transform(front.nodes, std::back_inserter(points), &Front::Node::at);
    std::vector<Front::Ends> edges;
    for (const auto& [ends, edge] : front.edges()) {
        if (ends.first < ends.second) {
            edges.push_back(ends);
        }
    }
    const auto delaunay = Delaunay::of(points, edges);
    if (!delaunay) {
        return {};
    }
    const Arrangement& arrangement = front.arrangement();
    const std::vector<double> areas = arrangement.areas(front.figure());
    std::map<Front::Ends, int> open = delaunay->apexes();
    std::vector<std::pair<Front::Ends, std::set<int>>> pending = {
        {{count(points), count(points) + 1}, {}}};
    std::vector<Triangle> triangles;
    while (!pending.empty()) {
        const auto [entry, around] = std::move(pending.back());
        pending.pop_back();
        if (!open.contains(entry)) {
            continue;
        }
        const std::array nodes = {entry.first, entry.second, open.at(entry)};
        for (int k = 0; k < 3; ++k) {
            open.erase({nodes[k], nodes[(k + 1) % 3]});
            std::set<int> beyond = around;
            if (const Front::Edge* edge = front.find(nodes[k], nodes[(k + 1) % 3])) {
                for (const Segment::Owner& owner :
                     arrangement.segments()[edge->course.segment].owners) {
                    if (beyond.erase(owner.loop) == 0) {
                        beyond.insert(owner.loop);
                    }
                }
            }
            pending.emplace_back(Front::Ends(nodes[(k + 1) % 3], nodes[k]), std::move(beyond));
        }
        if (around.contains(0) &&
            std::ranges::none_of(around, [&](int loop) { return arrangement.is_hole(loop); })) {
            triangles.push_back({nodes, std::ranges::min(around, {}, [&](int loop) {
                                     return loop == 0 ? HUGE_VAL : std::abs(areas[loop]);
                                 })});
        }
    }
    return triangles;
}

/// Calls visit(node, next, previous) for each corner.
template <class Visit>
void for_corners(const std::vector<Triangle>& triangles, const Visit& visit) {
    for (const auto& [nodes, loop] : triangles) {
        for (int k = 0; k < 3; ++k) {
            visit(nodes[k], nodes[(k + 1) % 3], nodes[(k + 2) % 3]);
        }
    }
}

/// A solution concentrates at concave curves and reflex corners. A curve that is drawn as many
/// lines needs small patches too, as each of its corners has a side of one.
void note_details(Front& front, const std::vector<Triangle>& triangles,
                  const std::vector<std::vector<double>>& lengths, bool grades_all) {
    const auto note = [&](int node, double size) {
        front.nodes[node].size = std::min(front.nodes[node].size, size);
    };
    std::map<std::pair<int, int>, double> angles; // by node and loop
    for (const auto& [nodes, loop] : triangles) {
        for (int k = 0; k < 3; ++k) {
            const int node = nodes[k];
            const int next = nodes[(k + 1) % 3];
            angles[{node, loop}] += corner_angle(front, nodes[(k + 2) % 3], node, next);
            if (const double turn = front.deviation(node, next) - front.deviation(next, node);
                turn > 0) {
                note(node, length_of(front, {node, next}) * half_turn / 2 / turn);
                note(next, length_of(front, {node, next}) * half_turn / 2 / turn);
            }
        }
    }
    for (const auto& [key, angle] : angles) {
        const int node = key.first;
        const bool is_reflex =
            angle > reflex_angle && !front.rings().has(front.nodes[node].segment);
        if (node >= count(lengths)) {
            continue;
        }
        const auto [shortest, longest] = std::ranges::minmax(lengths[node]);
        if (is_reflex || grades_all) {
            note(node, grades_all ? shortest / 2 : shortest);
        } else if (angle > flat_angle && front.nodes[node].vertex >= 0) {
            note(node, longest);
        }
    }
}

/// How far from its first node an edge is cut for the sake of grading, if at all.
std::optional<double> graded_cut(const Front& front, const Front::Ends& ends) {
    const double longest = grading * front.nodes[ends.first].size;
    return length_of(front, ends) > longest ? std::optional(longest / 2) : std::nullopt;
}

bool split_front(Front& front, const std::vector<Triangle>& triangles,
                 const Refinement& refinement) {
    struct Cut {
        double share = 0.5;
        double size = HUGE_VAL;
    };
    std::map<Front::Ends, Cut> cuts;
    for_corners(triangles, [&](int node, int next, int previous) {
        const Front::Node& own = front.nodes[node];
        const double angle =
            angle_between(front.nodes[next].at - own.at, front.nodes[previous].at - own.at);
        if (const Front::Ends ends{next, previous};
            angle > refinement.obtuse && front.edges().contains(ends)) {
            const double share = front.foot(ends, own.at);
            const Vec foot = between(front.nodes[next].at, front.nodes[previous].at, share);
            // In a thin curved strip, the chord is no guide: the node may already face an end.
            const Vec end = front.nodes[share < 0.5 ? next : previous].at;
            if ((foot - end).length() > -std::cos(refinement.obtuse) * (own.at - end).length()) {
                cuts[ends] = {share, std::max(own.size, (foot - own.at).length())};
            }
        }
        if (refinement.is_strict &&
            corner_angle(front, previous, node, next) < least_opening * angle) {
            const int other =
                front.deviation(node, next) > -front.deviation(node, previous) ? next : previous;
            // In a cusp no cut would widen it.
            const bool is_given =
                front.find(node, next) != nullptr && front.find(node, previous) != nullptr;
            if (!is_given && front.find(node, other) != nullptr) {
                cuts.try_emplace({node, other});
            }
        }
        for (const Front::Ends& ends : {Front::Ends(node, next), Front::Ends(node, previous)}) {
            if (const auto distance = graded_cut(front, ends);
                distance && front.edges().contains(ends)) {
                cuts.try_emplace(ends, Cut{*distance / length_of(front, ends), *distance});
            }
        }
    });
    std::erase_if(cuts, [&](const auto& entry) { return !front.may_split(entry.first); });
    for (const auto& [ends, cut] : cuts) {
        if (front.edges().contains(ends)) {
            const int node = front.split(ends, cut.share);
            front.nodes[node].size = std::min(front.nodes[node].size, cut.size);
        }
    }
    return !cuts.empty();
}

/// From a point to the edges of the front that do not end in `node`, roughly.
double room_around(const Front& front, const Vec& point, int node) {
    double room = HUGE_VAL;
    for (const auto& [ends, edge] : front.edges()) {
        if (ends.first != node && ends.second != node) {
            const Vec first = front.nodes[ends.first].at;
            for (const Vec& last : {edge.middle, front.nodes[ends.second].at}) {
                const double share = std::clamp(((point - first) / (last - first)).x, 0.0, 1.0);
                room = std::min(room, (between(first, last, share) - point).length());
            }
        }
    }
    return room;
}

bool add_inner_nodes(Front& front, const std::vector<Triangle>& triangles,
                     const Refinement& refinement) {
    const int before = count(front.nodes);
    const auto add = [&](const Vec& point, double spacing, double size) {
        if (std::ranges::none_of(
                front.nodes,
                [&](const Front::Node& other) { return (other.at - point).length() < spacing; }) &&
            room_around(front, point, -1) > spacing / 2) {
            front.nodes.push_back({.at = point, .size = size});
        }
    };
    for_corners(triangles, [&](int node, int next, int previous) {
        const Vec at = front.nodes[node].at;
        const Vec direction = (front.nodes[next].at - at).normalised();
        if (const auto distance = graded_cut(front, {node, next})) {
            add(at + *distance * direction, 0.8 * *distance, *distance);
        }
        const double angle = refinement.is_strict ? corner_angle(front, previous, node, next) : 0;
        if (angle > flat_angle && front.find(next, previous) == nullptr) {
            const double distance = std::min({0.7 * length_of(front, {node, next}),
                                              0.7 * length_of(front, {node, previous}),
                                              0.7 * room_around(front, at, node)});
            add(at + distance * (Vec::unit(front.deviation(node, next) + angle / 2) * direction),
                distance / 2, HUGE_VAL);
        }
    });
    return count(front.nodes) > before;
}

} // namespace

double corner_angle(const Front& front, int previous, int node, int next) {
    const Vec at = front.nodes[node].at;
    const double between_chords =
        angle_between(front.nodes[next].at - at, front.nodes[previous].at - at);
    return between_chords + (between_chords < -half_turn / 2 ? 2 * half_turn : 0) -
           front.deviation(node, next) + front.deviation(node, previous);
}

std::vector<Triangle> triangulate(Front& front, const Refinement& refinement) {
    const int most_nodes = node_growth * count(front.nodes) + spare_nodes;
    std::vector<std::vector<double>> lengths(front.nodes.size());
    for (const auto& [ends, edge] : front.edges()) {
        lengths[ends.first].push_back(length_of(front, ends));
    }
    for (int round = 0;; ++round) {
        for (int pass = 0;
             pass < refinement_rounds && count(front.nodes) < most_nodes && clear_lenses(front);
             ++pass) {
        }
        const std::vector<Triangle> triangles = fill_part(front);
        if (triangles.empty() || round == refinement_rounds || count(front.nodes) >= most_nodes) {
            return triangles;
        }
        if (round == 0) {
            note_details(front, triangles, lengths, refinement.grades_all);
        }
        if (!split_front(front, triangles, refinement) &&
            !add_inner_nodes(front, triangles, refinement)) {
            return triangles;
        }
    }
}

} // namespace iganet
