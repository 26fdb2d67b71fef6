#include "iganet/cad/dxf/contours.h"

#include <utility>

#include "iganet/base/disjoint_sets.h"

namespace iganet::dxf {
namespace {

std::vector<Xy> polygon_of(const Graph& graph, const std::vector<Step>& walk) {
    std::vector<Xy> polygon;
    for (const Step& step : walk) {
        const std::vector<Xy>& points = graph.edges[step.edge].polygon;
        polygon.push_back(graph.nodes[step.from(graph)]);
        if (step.start == 0) {
            polygon.insert(polygon.end(), points.begin() + 1, points.end() - 1);
        } else {
            polygon.insert(polygon.end(), points.rbegin() + 1, points.rend() - 1);
        }
    }
    graph.spend(polygon.size());
    return polygon;
}

double signed_area(const std::vector<Xy>& polygon) {
    double sum = 0;
    for (int i = 2; i < count(polygon); ++i) {
        sum += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
    }
    return sum / 2;
}

/// Where the polygon crosses a height, from left to right.
std::vector<double> crossings_at(const std::vector<Xy>& polygon, double y) {
    std::vector<double> result;
    Xy last = polygon.back();
    for (const Xy point : polygon) {
        if ((last.imag() > y) != (point.imag() > y)) {
            result.push_back(std::lerp(last.real(), point.real(),
                                       (y - last.imag()) / (point.imag() - last.imag())));
        }
        last = point;
    }
    std::ranges::sort(result);
    return result;
}

/// For each step, the next one around the face on its left.
std::map<Step, Step> turns(const Graph& graph, const std::vector<int>& edges) {
    std::map<int, std::vector<Step>> leaving;
    for (const int edge : edges) {
        for (const int start : {0, 1}) {
            leaving[graph.edges[edge].nodes[start]].push_back({edge, start});
        }
    }
    std::map<Step, Step> next;
    for (const auto& [node, steps] : leaving) {
        double shortest = HUGE_VAL;
        for (const Step& step : steps) {
            shortest = std::min(shortest, graph.edges[step.edge].length());
        }
        // Chords of equal length tell curves apart that leave along the same tangent.
        std::vector<std::pair<double, Step>> fan;
        for (const Step& step : steps) {
            const Edge& edge = graph.edges[step.edge];
            const Segment& segment = graph.segments[edge.segment];
            const double first = edge.range[step.start];
            const double t =
                std::lerp(first, edge.range[1 - step.start], 0.02 * shortest / edge.length());
            fan.emplace_back(shortest > 0 ? std::arg(segment.at(t) - segment.at(first)) : 0, step);
        }
        std::ranges::sort(fan);
        for (int i = 0; i < count(fan); ++i) {
            const Step back = fan[(i + 1) % fan.size()].second;
            next[{back.edge, 1 - back.start}] = fan[i].second;
        }
    }
    return next;
}

/// For each connected set of edges, the walk around its outside.
std::vector<std::vector<Step>> outer_walks(const Graph& graph, const std::vector<int>& edges) {
    graph.spend(graph.nodes.size() + 100 * edges.size());
    DisjointSets connected(count(graph.nodes));
    for (const int edge : edges) {
        connected.join(graph.edges[edge].nodes[0], graph.edges[edge].nodes[1]);
    }
    std::map<Step, Step> next = turns(graph, edges);
    std::map<std::int64_t, std::pair<double, std::vector<Step>>> outermost;
    while (!next.empty()) {
        std::vector<Step> walk;
        for (auto at = next.extract(next.begin()); !at.empty(); at = next.extract(at.mapped())) {
            walk.push_back(at.key());
        }
        const double area = signed_area(polygon_of(graph, walk));
        const auto [found, is_new] =
            outermost.try_emplace(connected.master(walk[0].from(graph)), area, walk);
        if (area < found->second.first) {
            found->second = {area, walk};
        }
    }
    std::vector<std::vector<Step>> walks;
    for (auto& entry : outermost) {
        walks.push_back(std::move(entry.second.second));
    }
    return walks;
}

/// Cuts a walk wherever it comes back to a node.
void add_contours(const Graph& graph, const std::vector<Step>& walk, std::vector<Contour>& result) {
    std::vector<Step> path;
    std::map<int, int> position;
    for (const Step& step : walk) {
        position[step.from(graph)] = count(path);
        path.push_back(step);
        if (const auto found = position.find(step.to(graph)); found != position.end()) {
            const std::vector<Step> cycle(path.begin() + found->second, path.end());
            path.resize(found->second);
            for (const Step& done : cycle) {
                position.erase(done.from(graph));
            }
            const bool is_there_and_back = cycle.size() == 2 && cycle[0].edge == cycle[1].edge;
            if (Contour contour(graph, cycle);
                !is_there_and_back && (contour.area > graph.rounding * contour.box.diagonal() ||
                                       find_crossing(graph, contour.edges(), contour.edges()))) {
                result.push_back(std::move(contour));
            }
        }
    }
}

} // namespace

Contour::Contour(const Graph& graph, std::vector<Step> walk)
    : steps(std::move(walk)), polygon(polygon_of(graph, steps)), area(signed_area(polygon)),
      inner_point(polygon.front()), layers(graph.edges[steps[0].edge].layers) {
    if (area < 0) {
        area = -area;
        std::ranges::reverse(steps);
        for (Step& step : steps) {
            step.start = 1 - step.start;
        }
    }
    for (const Step& step : steps) {
        std::erase_if(layers,
                      [&](int layer) { return !graph.edges[step.edge].layers.contains(layer); });
    }
    for (const Xy point : polygon) {
        box.add(point_at(point));
    }
    // At a height where a drawing is unlikely to have an edge.
    const double y = std::lerp(box.low[1], box.high[1], 0.4871392);
    const std::vector<double> x = crossings_at(polygon, y);
    double widest = 0;
    for (int i = 0; i + 1 < count(x); i += 2) {
        if (x[i + 1] - x[i] > widest) {
            widest = x[i + 1] - x[i];
            inner_point = {x[i] + 0.5123107 * widest, y};
        }
    }
}

bool Contour::contains(Xy point) const {
    if (point.real() < box.low[0] || point.real() > box.high[0] || point.imag() < box.low[1] ||
        point.imag() > box.high[1]) {
        return false;
    }
    const std::vector<double> x = crossings_at(polygon, point.imag());
    return (std::ranges::lower_bound(x, point.real()) - x.begin()) % 2 == 1;
}

bool Contour::contains(const Contour& other) const {
    return other.area < area && contains(other.inner_point);
}

std::set<int> Contour::edges() const {
    std::set<int> result;
    for (const Step& step : steps) {
        result.insert(step.edge);
    }
    return result;
}

Xy Contour::centre() const { return Xy(box.low[0], box.low[1]) + size() / 2.0; }
Xy Contour::size() const { return {box.high[0] - box.low[0], box.high[1] - box.low[1]}; }

std::string Contour::spell_centre() const {
    const double unit = std::pow(10, std::floor(std::log10(box.diagonal() + 1e-300)) - 2);
    return spelt(unit * Xy(std::round(centre().real() / unit), std::round(centre().imag() / unit)));
}

std::vector<Contour> peel(const Graph& graph, std::vector<int> edges) {
    std::vector<Contour> result;
    while (!(edges = graph.without_tails(edges)).empty()) {
        std::set<int> walked;
        for (const std::vector<Step>& walk : outer_walks(graph, edges)) {
            add_contours(graph, walk, result);
            for (const Step& step : walk) {
                walked.insert(step.edge);
            }
        }
        std::erase_if(edges, [&](int edge) { return walked.contains(edge); });
    }
    return result;
}

std::optional<Xy> find_crossing(const Graph& graph, const std::set<int>& some,
                                const std::set<int>& all) {
    struct Chord {
        Xy from, to; ///< from left to right
        int edge;
    };
    std::vector<Chord> chords;
    for (const int index : all) {
        const Edge& edge = graph.edges[index];
        std::vector<Xy> points = edge.polygon;
        points.front() = graph.nodes[edge.nodes[0]];
        points.back() = graph.nodes[edge.nodes[1]];
        for (int i = 1; i < count(points); ++i) {
            const int flip = points[i].real() < points[i - 1].real() ? 1 : 0;
            chords.push_back({points[i - 1 + flip], points[i - flip], index});
        }
    }
    std::ranges::sort(chords, {}, [](const Chord& chord) { return chord.from.real(); });
    // Whether b runs from one side of a to the other.
    const auto straddles = [](const Chord& a, const Chord& b) {
        return a.from != b.from && a.from != b.to && a.to != b.from && a.to != b.to &&
               (cross(a.to - a.from, b.from - a.from) > 0) !=
                   (cross(a.to - a.from, b.to - a.from) > 0);
    };
    // The chords of two curves that pass close by each other may cross though the curves do not.
    const auto is_on = [&](Xy& place, int index) {
        const Edge& edge = graph.edges[index];
        const Segment& segment = graph.segments[edge.segment];
        graph.spend(edge.polygon.size() + 100);
        const Xy before =
            std::exchange(place, segment.at(segment.nearest(place, edge.range[0], edge.range[1])));
        return std::abs(place - before) <= graph.rounding;
    };
    for (auto a = chords.begin(); a != chords.end(); ++a) {
        auto b = a + 1;
        for (; b != chords.end() && b->from.real() <= a->to.real(); ++b) {
            if (!straddles(*a, *b) || !straddles(*b, *a) ||
                !(some.contains(a->edge) || some.contains(b->edge))) {
                continue;
            }
            Xy place = a->from + (a->to - a->from) * (cross(b->from - a->from, b->to - b->from) /
                                                      cross(a->to - a->from, b->to - b->from));
            const auto is_at_end = [&](int node) {
                return std::abs(place - graph.nodes[node]) <= graph.gap;
            };
            for (int round = 0; round < 30 && std::isfinite(std::abs(place)); ++round) {
                is_on(place, a->edge);
                if (is_on(place, b->edge) &&
                    !(std::ranges::any_of(graph.edges[a->edge].nodes, is_at_end) &&
                      std::ranges::any_of(graph.edges[b->edge].nodes, is_at_end))) {
                    return place;
                }
            }
        }
        graph.spend((b - a) / 4);
    }
    return std::nullopt;
}

} // namespace iganet::dxf
