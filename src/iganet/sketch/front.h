#pragma once

#include "iganet/sketch/layout.h"
#include "iganet/sketch/rings.h"

namespace iganet {

/// The nodes of a coarse mesh, and those of its edges that follow a segment. Where a hole has a
/// ring, they follow the ring's outer edge instead.
class Front {
public:
    struct Node {
        Vec at;
        int vertex = -1;
        int segment = -1;
        double t = 0;
        double size = HUGE_VAL; ///< of the detail that the solution may have there
    };
    struct Edge {
        Course course;
        Vec leaving; ///< its first tangent
        Vec middle;
        /// It lies between two parabolas through its ends, of these slopes to the right and left.
        double right = 0;
        double left = 0;
    };
    using Ends = std::pair<int, int>;

    /// No edge turns by more than `max_turn`. With `flattens`, thick rings are nearly polygons. The
    /// longest periodic segment has so many `periodic_parts`. The first three must outlive it.
    Front(const Arrangement& arrangement, const Figure& figure, const Rings& rings, double max_turn,
          bool flattens, int periodic_parts);

    [[nodiscard]] const Arrangement& arrangement() const { return *arrangement_; }
    [[nodiscard]] const Figure& figure() const { return *figure_; }
    [[nodiscard]] const Rings& rings() const { return *rings_; }
    /// In both directions.
    [[nodiscard]] const std::map<Ends, Edge>& edges() const { return edges_; }
    [[nodiscard]] const Edge* find(int from, int to) const;
    /// Whether it is an edge that is not periodic.
    [[nodiscard]] bool may_split(const Ends& ends) const;
    /// From the chord between any two nodes to the first tangent of their edge, anticlockwise.
    [[nodiscard]] double deviation(int from, int to) const;
    /// How far along an edge its nearest point to another is.
    [[nodiscard]] double foot(const Ends& ends, const Vec& point) const;

    /// Puts a node so far along an edge, in its place, and returns it.
    int split(const Ends& ends, double share);
    /// Adds the node halfway between any two, and the halves beside their edge if they have one.
    int add_middle(const Ends& ends);

    std::vector<Node> nodes;

private:
    int add_node(int segment, double t);
    [[nodiscard]] Edge edge_of(const Ends& ends, Course course) const;
    void add_edge(const Ends& ends, const Course& course);
    /// Where a part of a segment must be cut to make edges, if anywhere.
    [[nodiscard]] std::optional<double> needed_cut(const Ends& ends, const Course& course) const;
    void divide(const Ends& ends, const Course& course, int depth);
    [[nodiscard]] double first_parameter(int segment) const;

    const Arrangement* arrangement_;
    const Figure* figure_;
    const Rings* rings_;
    double max_turn_;
    bool flattens_;
    std::map<Ends, Edge> edges_;
};

} // namespace iganet
