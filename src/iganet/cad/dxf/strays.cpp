#include "iganet/cad/dxf/strays.h"

#include <fmt/format.h>

#include "iganet/base/box_tree.h"
#include "iganet/base/disjoint_sets.h"

namespace iganet::dxf {
namespace {

/// Pairs of loose ends that may have been meant to meet, the nearest first: those of one chain of
/// edges, and those that are close for the lengths of their chains.
std::vector<std::array<int, 2>> likely_gaps(const Graph& graph, const std::vector<int>& edges) {
    DisjointSets chains(count(graph.nodes));
    std::map<int, int> degrees;
    for (const int edge : edges) {
        const auto [from, to] = graph.edges[edge].nodes;
        chains.join(from, to);
        ++degrees[from];
        ++degrees[to];
    }
    std::map<std::int64_t, double> lengths;
    for (const int edge : edges) {
        lengths[chains.master(graph.edges[edge].nodes[0])] += graph.edges[edge].length();
    }
    std::vector<int> loose;
    std::vector<Point> places;
    std::map<std::int64_t, int> loose_ends;
    for (const auto& [node, degree] : degrees) {
        if (degree == 1) {
            ++loose_ends[chains.master(node)];
            loose.push_back(node);
            places.push_back(point_at(graph.nodes[node]));
        }
    }
    const BoxTree tree = BoxTree::of_points(places);
    std::vector<std::tuple<double, int, int>> pairs;
    for (const int a : loose) {
        const double own = lengths[chains.master(a)];
        // A chain that branches, as a thread with its centre lines, is longer than any loop in it.
        const double widest = (loose_ends[chains.master(a)] > 2 ? 0.15 : 0.9) * own;
        const std::vector<int> near = tree.around(point_at(graph.nodes[a]), 0.9 * own);
        graph.spend(10 * near.size());
        std::vector<std::tuple<double, int, int>> found;
        for (const int other : near) {
            const int b = loose[other];
            const double width = std::abs(graph.nodes[a] - graph.nodes[b]);
            if (a != b && (chains.master(a) == chains.master(b)
                               ? width < widest
                               : width < 0.3 * std::max(own, lengths[chains.master(b)]))) {
                found.emplace_back(width, a, b);
            }
        }
        const int kept = std::min(count(found), 4);
        std::ranges::partial_sort(found, found.begin() + kept);
        pairs.insert(pairs.end(), found.begin(), found.begin() + kept);
    }
    std::ranges::sort(pairs);
    std::vector<std::array<int, 2>> gaps;
    for (const auto& [width, a, b] : pairs) {
        if (degrees[a] == 1 && degrees[b] == 1) {
            degrees[a] = degrees[b] = 2;
            gaps.push_back({a, b});
        }
    }
    return gaps;
}

/// Of a contour that closes only as curves overlap: a loose end on it, and the nearest other.
std::optional<std::array<int, 2>> find_overlap(const Graph& graph, const Contour& contour) {
    for (const Step& step : contour.steps) {
        if (const int end = step.from(graph); graph.missed_ends.contains(end)) {
            graph.spend(4 * graph.missed_ends.size());
            return std::array{end, std::ranges::min(graph.missed_ends, {}, [&](int other) {
                                  return other == end
                                             ? HUGE_VAL
                                             : std::norm(graph.nodes[other] - graph.nodes[end]);
                              })};
        }
    }
    return std::nullopt;
}

} // namespace

std::string BrokenLoop::describe_gap() const {
    return fmt::format("a gap of {:.3g} between the ends at {} and {}", std::abs(gap[1] - gap[0]),
                       spelt(gap[0]), spelt(gap[1]));
}

Strays::Strays(Graph graph, const std::set<int>& used) {
    std::vector<int> open = graph.all_edges();
    std::erase_if(open, [&](int edge) { return used.contains(edge); });
    for (const int index : open) {
        const Edge& edge = graph.edges[index];
        ends.push_back({graph.nodes[edge.nodes[0]], graph.nodes[edge.nodes[1]]});
    }
    std::ranges::stable_sort(ends, std::greater(),
                             [](const auto& pair) { return std::abs(pair[1] - pair[0]); });
    std::set<int> on_loops;
    for (const int edge : used) {
        on_loops.insert(graph.edges[edge].nodes.begin(), graph.edges[edge].nodes.end());
    }
    const int drawn = count(graph.edges);
    for (const auto& nodes : likely_gaps(graph, open)) {
        open.push_back(count(graph.edges));
        graph.add_edge(Segment::line(graph.nodes[nodes[0]], graph.nodes[nodes[1]]), nodes, {});
    }
    for (Contour& contour : peel(graph, open)) {
        const Edge* widest = nullptr;
        std::vector<const Segment*> curves;
        bool is_branch = false;
        for (const int index : contour.edges()) {
            const Edge& edge = graph.edges[index];
            if (index < drawn) {
                curves.push_back(&graph.segments[edge.segment]);
                is_branch = is_branch || edge.is_closed;
            } else if (widest == nullptr || edge.length() > widest->length()) {
                widest = &edge;
            }
        }
        // Two lines side by side are common in drawings, and seldom a slot without its ends.
        const bool is_two_lines = curves.size() == 2 && contour.steps.size() == 4 &&
                                  curves[0]->is_line() && curves[1]->is_line();
        const auto gap = widest != nullptr ? widest->nodes : find_overlap(graph, contour);
        if (gap && !is_two_lines) {
            const auto [from, to] = *gap;
            const bool is_arc = curves.size() == 1 && curves[0]->is_conic();
            broken.push_back({std::move(contour),
                              {graph.nodes[from], graph.nodes[to]},
                              on_loops.contains(from) && on_loops.contains(to),
                              is_branch,
                              is_arc ? std::optional(curves[0]->points[0]) : std::nullopt});
        }
    }
    std::ranges::stable_sort(broken, std::greater(),
                             [](const BrokenLoop& loop) { return loop.contour.area; });
}

} // namespace iganet::dxf
