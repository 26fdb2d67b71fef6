#include "iganet/cad/dxf/graph.h"

#include "iganet/base/box_tree.h"
#include "iganet/base/disjoint_sets.h"
#include "iganet/base/limits.h"

namespace iganet::dxf {
namespace {

BoxTree tree_of(const std::vector<Xy>& places) {
    std::vector<Point> points;
    std::ranges::transform(places, std::back_inserter(points), point_at);
    return BoxTree::of_points(points);
}

/// Where ends differ, the stiffer curve stays: a line follows at no cost.
int stiffness(const Segment& segment) {
    return segment.is_line() ? 0 : (segment.is_conic() ? 2 : 1);
}

} // namespace

double Edge::length() const {
    double sum = 0;
    for (int i = 1; i < count(polygon); ++i) {
        sum += std::abs(polygon[i] - polygon[i - 1]);
    }
    return sum;
}

Box Edge::box() const {
    // The curve bulges out of its polygon.
    const double margin = polygon.size() > 2 ? 0.25 * length() / count(polygon) : 0;
    Box result;
    for (const Xy point : polygon) {
        result.add(point_at(point - Xy(margin, margin)));
        result.add(point_at(point + Xy(margin, margin)));
    }
    return result;
}

Graph::Graph(const Sheet& sheet, std::optional<double> widest_gap) {
    Box box;
    double drawn = 0;
    for (const Segment& segment : sheet.segments) {
        const Edge whole{.polygon = segment.polygon()};
        drawn += whole.length();
        for (const Xy point : whole.polygon) {
            box.add(point_at(point));
        }
    }
    // A stroke that has strayed far away must not make the drawing coarse.
    const double size = std::min(box.diagonal(), drawn / 2);
    gap = widest_gap.value_or(1e-3 * size);
    rounding = std::max(std::min(gap, 1e-6 * size), 1e-14 * box.diagonal());
    add_segments(sheet);
    remove_duplicates();
    remove_near_duplicates(gap / 5);
    // The ends of those that are left join each other first.
    for (int round = 0; round < 2; ++round) {
        join_loose_ends(widest_gap ? 0.25 : 0.02);
        remove_duplicates();
    }
    move_loose_ends_to_nodes();
    remove_duplicates();
    for (const int edge : without_tails(all_edges())) {
        edges[edge].is_closed = true;
    }
    for (const auto& entry : loose_ends()) {
        missed_ends.insert(entry.first);
    }
    for (const bool at_loose_ends : {false, true}) {
        cut_edges(at_loose_ends);
        remove_duplicates();
    }
    close_overlapping_loops();
}

void Graph::close_overlapping_loops() {
    DisjointSets chains(count(nodes));
    std::vector<int> degrees(nodes.size());
    for (const Edge& edge : edges) {
        chains.join(edge.nodes[0], edge.nodes[1]);
        ++degrees[edge.nodes[0]];
        ++degrees[edge.nodes[1]];
    }
    std::set<std::int64_t> branched;
    for (int node = 0; node < count(nodes); ++node) {
        if (degrees[node] != 2) {
            branched.insert(chains.master(node));
        }
    }
    for (Edge& edge : edges) {
        edge.is_closed = edge.is_closed || !branched.contains(chains.master(edge.nodes[0]));
    }
}

void Graph::spend(std::size_t comparisons) const {
    comparisons_ += static_cast<double>(comparisons);
    limits::require(comparisons_, limits::dxf_comparisons,
                    "or more comparisons of curves that lie over each other");
}

std::vector<int> Graph::all_edges() const {
    std::vector<int> all(edges.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

void Graph::add_edge(Segment segment, std::array<int, 2> ends, std::set<int> layers) {
    edges.push_back({.segment = count(segments),
                     .nodes = ends,
                     .layers = std::move(layers),
                     .polygon = segment.polygon()});
    segments.push_back(std::move(segment));
}

void Graph::add_segments(const Sheet& sheet) {
    std::vector<int> order(sheet.segments.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](int i) { return stiffness(sheet.segments[i]); });
    std::vector<Xy> ends;
    for (const int i : order) {
        ends.push_back(sheet.segments[i].at(0));
        ends.push_back(sheet.segments[i].at(1));
    }
    const BoxTree tree = tree_of(ends);
    std::vector<int> node_of(ends.size(), -1);
    for (int end = 0; end < count(ends); ++end) {
        if (node_of[end] < 0) {
            for (const int other : tree.around(point_at(ends[end]), rounding)) {
                node_of[other] = node_of[other] < 0 ? count(nodes) : node_of[other];
            }
            nodes.push_back(ends[end]);
        }
    }
    for (int i = 0; i < count(order); ++i) {
        add_edge(sheet.segments[order[i]], {node_of[2 * i], node_of[2 * i + 1]},
                 {sheet.layer_of[order[i]]});
    }
}

bool Graph::coincide(const Edge& a, const Edge& b, double reach) const {
    spend(b.polygon.size() + 100);
    return std::ranges::all_of(std::array{0.5, 0.13, 0.31, 0.71, 0.89}, [&](double share) {
        const Xy point = segments[a.segment].at(std::lerp(a.range[0], a.range[1], share));
        const Segment& other = segments[b.segment];
        return std::abs(other.at(other.nearest(point, b.range[0], b.range[1])) - point) <=
               reach + a.slack + b.slack;
    });
}

void Graph::absorb(Edge& kept, Edge& duplicate) {
    duplicates += kept.layers == duplicate.layers ? 1 : 0;
    kept.layers.merge(duplicate.layers);
    kept.is_closed = kept.is_closed || duplicate.is_closed;
}

void Graph::remove_near_duplicates(double reach) {
    std::vector<Xy> middles;
    std::vector<std::multiset<int>> at_node(nodes.size());
    for (const Edge& edge : edges) {
        at_node[edge.nodes[0]].insert(count(middles));
        at_node[edge.nodes[1]].insert(count(middles));
        middles.push_back(segments[edge.segment].at(0.5));
    }
    const BoxTree tree = tree_of(middles);
    std::set<int> removed;
    const auto has_end_near = [&](const Edge& edge, int node) {
        return std::min(std::abs(nodes[edge.nodes[0]] - nodes[node]),
                        std::abs(nodes[edge.nodes[1]] - nodes[node])) <= reach;
    };
    for (int first = 0; first < count(nodes); ++first) {
        // A removal may leave the next edge with a loose end.
        for (int node = first; at_node[node].size() == 1;) {
            const int index = *at_node[node].begin();
            Edge& edge = edges[index];
            const int from = edge.nodes[0];
            const int to = edge.nodes[1];
            const std::vector<int> near = tree.around(point_at(middles[index]), reach);
            spend(10 * near.size());
            const auto twin = std::ranges::find_if(near, [&](int other) {
                return other != index && !removed.contains(other) &&
                       has_end_near(edges[other], from) && has_end_near(edges[other], to) &&
                       coincide(edge, edges[other], reach);
            });
            if (twin == near.end() || edge.length() < 10 * reach) {
                break;
            }
            absorb(edges[*twin], edge);
            removed.insert(index);
            at_node[from].erase(index);
            at_node[to].erase(index);
            node = from + to - node;
        }
    }
    std::vector<Edge> kept;
    for (int index = 0; index < count(edges); ++index) {
        if (!removed.contains(index)) {
            kept.push_back(std::move(edges[index]));
        }
    }
    edges = std::move(kept);
}

void Graph::remove_duplicates() {
    std::ranges::stable_sort(edges, {}, &Edge::segment);
    std::map<std::pair<int, int>, std::vector<int>> by_ends;
    std::vector<Edge> kept;
    for (Edge& edge : edges) {
        if (edge.nodes[0] == edge.nodes[1] &&
            (segments[edge.segment].is_line() || edge.length() <= 4 * (rounding + edge.slack))) {
            continue;
        }
        std::vector<int>& others = by_ends[std::minmax(edge.nodes[0], edge.nodes[1])];
        const auto same = std::ranges::find_if(others, [&](int other) {
            return coincide(edge, kept[other], 3 * rounding) &&
                   coincide(kept[other], edge, 3 * rounding);
        });
        if (same == others.end()) {
            others.push_back(count(kept));
            kept.push_back(std::move(edge));
        } else {
            absorb(kept[*same], edge);
        }
    }
    edges = std::move(kept);
}

std::map<int, int> Graph::loose_ends() const {
    std::vector<int> degrees(nodes.size());
    for (const Edge& edge : edges) {
        ++degrees[edge.nodes[0]];
        ++degrees[edge.nodes[1]];
    }
    std::map<int, int> result;
    for (int edge = 0; edge < count(edges); ++edge) {
        for (const int node : edges[edge].nodes) {
            if (degrees[node] == 1) {
                result[node] = edge;
            }
        }
    }
    return result;
}

Xy Graph::meeting_point(int a, const Edge& at_a, int b, const Edge& at_b) const {
    const int stiffer = stiffness(segments[at_a.segment]) - stiffness(segments[at_b.segment]);
    if (stiffer != 0) {
        return nodes[stiffer > 0 ? a : b];
    }
    if (segments[at_a.segment].is_line()) { // Two lines keep their directions if they can.
        const Xy along_a = at_a.polygon[1] - at_a.polygon[0];
        const Xy along_b = at_b.polygon[1] - at_b.polygon[0];
        const Xy apart = nodes[b] - nodes[a];
        const Xy step = along_a * (cross(apart, along_b) / cross(along_a, along_b));
        if (std::abs(step) < std::min(3 * std::abs(apart), std::abs(along_a) / 4)) {
            return nodes[a] + step;
        }
    }
    return (nodes[a] + nodes[b]) / 2.0;
}

void Graph::join_loose_ends(double share_of_loop) {
    std::map<int, int> loose = loose_ends();
    std::vector<int> ends;
    std::vector<Xy> places;
    for (const auto& [node, edge] : loose) {
        ends.push_back(node);
        places.push_back(nodes[node]);
    }
    const BoxTree tree = tree_of(places);
    std::vector<std::tuple<double, int, int>> pairs;
    for (const int node : ends) {
        const std::vector<int> near = tree.around(point_at(nodes[node]), gap);
        spend(100 * near.size());
        for (const int other : near) {
            const double width = std::abs(places[other] - nodes[node]);
            if (ends[other] > node && width <= gap) {
                pairs.emplace_back(width, node, ends[other]);
            }
        }
    }
    std::ranges::sort(pairs);
    DisjointSets chains(count(nodes));
    std::vector<double> lengths(nodes.size());
    const auto link = [&](int a, int b, double added) {
        const auto [one, other] = std::pair(chains.master(a), chains.master(b));
        chains.join(a, b);
        lengths[chains.master(a)] = lengths[one] + (one == other ? 0 : lengths[other]) + added;
    };
    for (const Edge& edge : edges) {
        link(edge.nodes[0], edge.nodes[1], edge.length());
    }
    std::map<int, int> targets;
    std::map<int, Xy> moved_to;
    for (const auto& [width, a, b] : pairs) {
        // The two ends of a short stroke are no gap, nor is the mouth of a small C on a large
        // sheet.
        if (loose.contains(a) && loose.contains(b) &&
            (chains.master(a) != chains.master(b) ||
             width < share_of_loop * lengths[chains.master(a)])) {
            moved_to[a] = meeting_point(a, edges[loose[a]], b, edges[loose[b]]);
            targets[b] = a;
            closed_gaps.emplace_back(width, moved_to[a]);
            link(a, b, 0);
            loose.erase(a);
            loose.erase(b);
        }
    }
    merge_nodes(targets, moved_to);
}

void Graph::move_loose_ends_to_nodes() {
    const std::map<int, int> loose = loose_ends();
    std::set<int> firm;
    for (const Edge& edge : edges) {
        std::ranges::copy_if(edge.nodes, std::inserter(firm, firm.end()),
                             [&](int node) { return !loose.contains(node); });
    }
    const std::vector<int> candidates(firm.begin(), firm.end());
    std::vector<Xy> places;
    std::ranges::transform(firm, std::back_inserter(places), [&](int node) { return nodes[node]; });
    const BoxTree tree = tree_of(places);
    std::map<int, int> targets;
    for (const auto& [node, edge] : loose) {
        const int nearest = tree.nearest(point_at(nodes[node]));
        const double width = nearest < 0 ? HUGE_VAL : std::abs(places[nearest] - nodes[node]);
        if (width <= std::min(gap, edges[edge].length() / 4)) {
            targets[node] = candidates[nearest];
            closed_gaps.emplace_back(width, places[nearest]);
        }
    }
    merge_nodes(targets, {});
}

void Graph::merge_nodes(const std::map<int, int>& targets, const std::map<int, Xy>& places) {
    for (const auto& [node, place] : places) {
        nodes[node] = place;
    }
    for (Edge& edge : edges) {
        for (int& node : edge.nodes) {
            node = targets.contains(node) ? targets.at(node) : node;
        }
        edge.slack = std::max(std::abs(nodes[edge.nodes[0]] - edge.polygon.front()),
                              std::abs(nodes[edge.nodes[1]] - edge.polygon.back()));
    }
}

void Graph::cut_edges(bool at_loose_ends) {
    std::vector<Box> boxes;
    std::map<int, double> reaches;
    for (const Edge& edge : edges) {
        boxes.push_back(edge.box());
        if (!at_loose_ends) {
            reaches[edge.nodes[0]] = reaches[edge.nodes[1]] = rounding;
        }
    }
    if (at_loose_ends) {
        for (const auto& [node, edge] : loose_ends()) {
            reaches[node] = std::min(gap, edges[edge].length() / 4);
        }
    }
    const BoxTree tree(boxes);
    Cuts cuts;
    std::map<int, Xy> moved_to;
    for (const auto& [node, reach] : reaches) {
        const Xy place = nodes[node];
        std::vector<std::tuple<double, int, double>> hits;
        for (const int index : tree.around(point_at(place), reach)) {
            const Edge& edge = edges[index];
            spend(edge.polygon.size() + 20);
            if (edge.nodes[0] == node || edge.nodes[1] == node) {
                continue;
            }
            const double t = segments[edge.segment].nearest(place, edge.range[0], edge.range[1]);
            const Xy foot = segments[edge.segment].at(t);
            if (std::abs(foot - place) <= reach &&
                std::min(std::abs(foot - edge.polygon.front()),
                         std::abs(foot - edge.polygon.back())) > rounding + edge.slack) {
                hits.emplace_back(std::abs(foot - place), index, t);
            }
        }
        std::ranges::sort(hits);
        for (const auto& [width, index, t] : hits) {
            cuts[index][t] = node;
            moved_to.try_emplace(node, segments[edges[index].segment].at(t));
            if (at_loose_ends) {
                closed_gaps.emplace_back(width, place);
                break;
            }
        }
    }
    apply(cuts);
    merge_nodes({}, moved_to);
}

void Graph::apply(const Cuts& cuts) {
    for (const auto& [index, places] : cuts) {
        const Segment& segment = segments[edges[index].segment];
        edges[index].polygon.clear();
        for (const auto& [t, node] : places) {
            if (t - edges[index].range[0] > 1e-9 && edges[index].range[1] - t > 1e-9) {
                Edge head = edges[index];
                head.range[1] = edges[index].range[0] = t;
                head.nodes[1] = edges[index].nodes[0] = node;
                head.polygon = segment.polygon(head.range[0], t);
                edges.push_back(std::move(head));
            }
        }
        edges[index].polygon = segment.polygon(edges[index].range[0], edges[index].range[1]);
    }
}

std::vector<int> Graph::without_tails(const std::vector<int>& chosen) const {
    spend(20 * chosen.size());
    std::map<int, std::multiset<int>> at_node;
    for (const int edge : chosen) {
        for (const int node : edges[edge].nodes) {
            at_node[node].insert(edge);
        }
    }
    std::set<int> left(chosen.begin(), chosen.end());
    for (const auto& entry : at_node) {
        for (int node = entry.first; at_node[node].size() == 1;) {
            const int edge = *at_node[node].begin();
            const auto [from, to] = edges[edge].nodes;
            left.erase(edge);
            at_node[from].erase(edge);
            at_node[to].erase(edge);
            node = from + to - node;
        }
    }
    return {left.begin(), left.end()};
}

} // namespace iganet::dxf
