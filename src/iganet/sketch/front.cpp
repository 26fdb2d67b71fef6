#include "iganet/sketch/front.h"

#include <numeric>
#include <utility>

namespace iganet {
namespace {

constexpr double turn_slack = 1.03;
/// The angles of an edge to its chord differ by at most this share of its greatest turn.
constexpr double most_lean = 0.45;
constexpr int most_spans = 8;
constexpr int deepest_cut = 10;
constexpr int edge_samples = 8;
/// A ring may lose this share of its depth between two nodes.
constexpr double flattening = 0.45;
constexpr double concentric = 1e-3;
constexpr double least_mode = 0.01;
constexpr double facing_step = 7.5 * one_degree;
/// A cut moves to a knot within this share of its edge, so that it leaves no sliver of a span.
constexpr double knot_pull = 0.1;

double cut_near(const Path<double>& path, const Course& course, double share) {
    const double wanted = std::lerp(course.from, course.to, share);
    const double knot =
        std::ranges::min(path.breakpoints(), {}, [&](double t) { return std::abs(t - wanted); });
    const double pull =
        std::min({knot_pull, share / 2, (1 - share) / 2}) * std::abs(course.to - course.from);
    return path.spline && std::abs(knot - wanted) < pull ? knot : wanted;
}

} // namespace

Front::Front(const Arrangement& arrangement, const Figure& figure, const Rings& rings,
             double max_turn, bool flattens, int periodic_parts)
    : nodes(figure.vertices.size()), arrangement_(&arrangement), figure_(&figure), rings_(&rings),
      max_turn_(max_turn), flattens_(flattens) {
    const std::vector<Segment>& segments = arrangement.segments();
    for (int i = 0; i < count(segments); ++i) {
        for (int end = 0; end < 2 && segments[i].ends[end] >= 0; ++end) {
            const int vertex = segments[i].ends[end];
            nodes[vertex] = nodes[add_node(i, end)];
            nodes[vertex].vertex = vertex;
            nodes.pop_back();
        }
    }
    const auto chord = [&](int i) {
        return (figure.path(i).at(1) - figure.path(i).at(0)).length();
    };
    double longest = 0;
    for (const int i : figure.periodic) {
        longest = std::max(longest, chord(i));
    }
    // Lines come first: of two edges between the same nodes, the later is cut.
    std::vector<int> order(segments.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](int i) { return figure.path(i).is_line(); });
    for (const int i : order) {
        const bool is_whole = segments[i].ends[0] < 0;
        const double start = is_whole ? first_parameter(i) : 0;
        const int first = is_whole ? add_node(i, start) : segments[i].ends[0];
        const bool is_periodic = figure.periodic.contains(i) && !is_whole;
        const double wanted =
            std::max({std::abs(figure.path(i).sweep) / max_turn,
                      is_periodic ? periodic_parts * chord(i) / longest : 0,
                      is_periodic && figure.path(i).spline ? periodic_parts * 2.0 : 0});
        const int parts = std::max(1, static_cast<int>(std::ceil(wanted / turn_slack)));
        for (int part = 0, from = first; part < parts; ++part) {
            const Course course{i, start + static_cast<double>(part) / parts,
                                start + (part + 1.0) / parts};
            const int to = part + 1 < parts ? add_node(i, course.to)
                           : is_whole       ? first
                                            : segments[i].ends[1];
            divide({std::exchange(from, to), to}, course, is_periodic ? deepest_cut : 0);
        }
    }
}

// The edges of a circle face its nearest neighbours, by the fourth Fourier mode of their
// directions, and its nodes face the ends of a concentric arc. Concentric circles agree on that.
double Front::first_parameter(int segment) const {
    const Path<double>& path = figure_->path(segment);
    if (path.kind != Path<double>::Kind::circle) {
        return 0;
    }
    const Vec centre = path.start - path.outward;
    Vec mode;
    double total = 0;
    const auto face = [&](const Vec& point, double weight) {
        const Vec offset = point - centre;
        const Vec nearness =
            offset / std::max(dot(offset, offset), concentric * dot(path.outward, path.outward));
        mode += weight * (nearness * nearness * nearness * nearness);
        total += std::pow(nearness.length(), 4);
    };
    for (int i = 0; i < count(figure_->traces); ++i) {
        const Path<double>& other = figure_->path(i);
        if (other.kind != Path<double>::Kind::circle ||
            (other.start - other.outward - centre).length() > concentric * other.outward.length()) {
            face(other.at(figure_->traces[i].nearest(centre).t), 1);
        } else if (arrangement_->segments()[i].ends[0] >= 0) {
            face(other.at(0), -2);
            face(other.at(1), -2);
        }
    }
    const double facing = mode.length() > least_mode * total ? std::atan2(mode.y, mode.x) / 4 : 0;
    const double rounded = facing_step * std::round(facing / facing_step);
    return path.sense * angle_between(path.outward, Vec::unit(rounded + half_turn / 4)) /
           path.sweep;
}

int Front::add_node(int segment, double t) {
    Node node{.at = figure_->path(segment).at(t), .segment = segment, .t = t};
    if (rings_->has(segment)) {
        const Vec offset = rings_->offset(segment, t);
        node.at += offset;
        node.size = half_turn / 2 * (rings_->radius(segment) + offset.length());
    }
    nodes.push_back(node);
    return count(nodes) - 1;
}

Front::Edge Front::edge_of(const Ends& ends, Course course) const {
    const auto path = [&](int segment) -> const Path<double>& { return figure_->path(segment); };
    const Vec first = nodes[ends.first].at;
    const Vec last = nodes[ends.second].at;
    course.bulge = 1;
    course.is_on_segment = !rings_->has(course.segment);
    if (!course.is_on_segment && flattens_) {
        const double depth = std::min((first - path(course.segment).at(course.from)).length(),
                                      (last - path(course.segment).at(course.to)).length());
        const double sagitta =
            std::abs(course.shape<double>(path).at(0.5).y) * (last - first).length();
        course.bulge = std::max(0.0, 1 - flattening * depth / sagitta);
    }
    const Nurbs<double> shape = course.shape<double>(path);
    Edge edge{course, (last - first) * shape.velocity(0), first + (last - first) * shape.at(0.5)};
    for (int k = 0; k <= edge_samples && shape.knots.size() > 2; ++k) {
        const Vec point =
            shape.at(std::clamp(static_cast<double>(k) / edge_samples, 1e-3, 1 - 1e-3));
        const double slope = point.y / std::max(point.x * (1 - point.x), 1e-4);
        edge.right = std::min(edge.right, slope);
        edge.left = std::max(edge.left, slope);
    }
    return edge;
}

void Front::add_edge(const Ends& ends, const Course& course) {
    edges_[ends] = edge_of(ends, course);
    edges_[{ends.second, ends.first}] = edge_of({ends.second, ends.first}, course.reversed());
}

std::optional<double> Front::needed_cut(const Ends& ends, const Course& course) const {
    const Path<double>& path = figure_->path(course.segment);
    const auto parameter = [&](double share) { return std::lerp(course.from, course.to, share); };
    const auto spans = 1 + std::ranges::count_if(path.breakpoints(), [&](double t) {
                           return (t - course.from) * (t - course.to) < 0;
                       });
    const int steps = edge_samples * static_cast<int>(spans);
    std::vector<double> turns{0};
    for (int k = 0; k < steps; ++k) {
        turns.push_back(turns.back() +
                        std::abs(angle_between(path.velocity(parameter((k + 0.0) / steps)),
                                               path.velocity(parameter((k + 1.0) / steps)))));
    }
    const Vec chord = (course.to - course.from) * (path.at(course.to) - path.at(course.from));
    const double lean = angle_between(chord, path.velocity(course.from)) +
                        angle_between(chord, path.velocity(course.to));
    if (turns.back() > turn_slack * max_turn_ || std::abs(lean) > most_lean * max_turn_) {
        const auto half = std::ranges::lower_bound(turns, turns.back() / 2) - turns.begin();
        return std::clamp(static_cast<double>(half) / steps, 0.15, 0.85);
    }
    if (spans > most_spans || ends.first == ends.second || edges_.contains(ends)) {
        return 0.5;
    }
    if (rings_->has(course.segment)) {
        const Nurbs<double> shape =
            edge_of(ends, course).course.shape<double>([&](int) -> const Path<double>& {
                return path;
            });
        const Vec first = nodes[ends.first].at;
        for (const double share : {0.5, 0.3, 0.7, 0.15, 0.85}) {
            if (!rings_->fits(course.segment, parameter(share),
                              first + (nodes[ends.second].at - first) * shape.at(share))) {
                return std::clamp(share, 0.3, 0.7);
            }
        }
    }
    return std::nullopt;
}

void Front::divide(const Ends& ends, const Course& course, int depth) {
    const auto share = depth < deepest_cut ? needed_cut(ends, course) : std::nullopt;
    if (!share) {
        add_edge(ends, course);
        return;
    }
    const double t = cut_near(figure_->path(course.segment), course, *share);
    const int node = add_node(course.segment, t);
    divide({ends.first, node}, {course.segment, course.from, t}, depth + 1);
    divide({node, ends.second}, {course.segment, t, course.to}, depth + 1);
}

const Front::Edge* Front::find(int from, int to) const {
    const auto found = edges_.find({from, to});
    return found == edges_.end() ? nullptr : &found->second;
}

bool Front::may_split(const Ends& ends) const {
    const Edge* edge = find(ends.first, ends.second);
    return edge != nullptr && !figure_->periodic.contains(edge->course.segment);
}

double Front::deviation(int from, int to) const {
    const Edge* edge = find(from, to);
    return edge != nullptr ? angle_between(nodes[to].at - nodes[from].at, edge->leaving) : 0;
}

double Front::foot(const Ends& ends, const Vec& point) const {
    const Course& course = edges_.at(ends).course;
    const Path<double>& path = figure_->path(course.segment);
    if (path.is_line()) {
        return ((point - nodes[ends.first].at) / (nodes[ends.second].at - nodes[ends.first].at)).x;
    }
    return (foot_on(path, point, course.from, course.to) - course.from) / (course.to - course.from);
}

int Front::split(const Ends& ends, double share) {
    const Course course = edges_.at(ends).course;
    edges_.erase(ends);
    edges_.erase({ends.second, ends.first});
    const double t = cut_near(figure_->path(course.segment), course, share);
    const int node = add_node(course.segment, t);
    divide({ends.first, node}, {course.segment, course.from, t}, deepest_cut - 1);
    divide({node, ends.second}, {course.segment, t, course.to}, deepest_cut - 1);
    return node;
}

int Front::add_middle(const Ends& ends) {
    const Edge* edge = find(ends.first, ends.second);
    if (edge == nullptr) {
        nodes.push_back({between(nodes[ends.first].at, nodes[ends.second].at, 0.5)});
        return count(nodes) - 1;
    }
    const Course course = edge->course;
    const Path<double>& path = figure_->path(course.segment);
    const double t = may_split(ends) ? cut_near(path, course, foot(ends, edge->middle))
                                     : std::midpoint(course.from, course.to);
    const int node = add_node(course.segment, t);
    if (rings_->has(course.segment)) {
        // The triangles have left room for this edge, and not for a deeper ring.
        nodes[node].at = edge->middle;
    }
    add_edge({ends.first, node}, {course.segment, course.from, t});
    add_edge({node, ends.second}, {course.segment, t, course.to});
    return node;
}

} // namespace iganet
