#pragma once

#include "iganet/cad/dxf/sheet.h"

namespace iganet::dxf {

/// A piece of a segment between two nodes.
struct Edge {
    int segment = 0;
    std::array<double, 2> range{0, 1};
    std::array<int, 2> nodes{};
    std::set<int> layers;   ///< its own, and those of its duplicates
    double slack = 0;       ///< how far its ends have moved
    bool is_closed = false; ///< drawn as part of a loop, end to end
    std::vector<Xy> polygon;

    [[nodiscard]] double length() const;
    [[nodiscard]] Box box() const;
};

/// The curves of a sheet, joined where one ends on or near another. Curves that cross are not
/// joined.
class Graph {
public:
    Graph(const Sheet& sheet, std::optional<double> widest_gap);

    std::vector<Segment> segments;
    std::vector<Xy> nodes;
    std::vector<Edge> edges;
    double rounding = 0; ///< points this near are the same
    double gap = 0;      ///< the widest that is closed

    /// The nodes at which a curve was drawn to end, and no other.
    std::set<int> missed_ends;
    int duplicates = 0;
    std::vector<std::pair<double, Xy>> closed_gaps; ///< their widths and places

    /// Appends an edge for a whole segment.
    void add_edge(Segment segment, std::array<int, 2> ends, std::set<int> layers);
    /// Those of `chosen` that remain when edges with a loose end are taken away, again and again.
    [[nodiscard]] std::vector<int> without_tails(const std::vector<int>& chosen) const;
    [[nodiscard]] std::vector<int> all_edges() const;

    /// Counts comparisons, so that a heap of curves gets a message in place of a long wait.
    void spend(std::size_t comparisons) const;

private:
    /// Parameters at which to cut an edge, with the nodes there.
    using Cuts = std::map<int, std::map<double, int>>;

    void add_segments(const Sheet& sheet);
    void remove_duplicates();
    /// Only of edges with a loose end, as the sides of a thin layer look the same.
    void remove_near_duplicates(double reach);
    [[nodiscard]] bool coincide(const Edge& a, const Edge& b, double reach) const;
    void absorb(Edge& kept, Edge& duplicate);
    /// For each node that has only one edge, that edge.
    [[nodiscard]] std::map<int, int> loose_ends() const;
    [[nodiscard]] Xy meeting_point(int a, const Edge& at_a, int b, const Edge& at_b) const;
    /// A gap that closes a loop must be below this share of its length.
    void join_loose_ends(double share_of_loop);
    void move_loose_ends_to_nodes();
    void merge_nodes(const std::map<int, int>& targets, const std::map<int, Xy>& places);
    /// At all nodes on them, and then at loose ends near them.
    void cut_edges(bool at_loose_ends);
    void apply(const Cuts& cuts);
    /// Those whose curves overlap in place of meeting, and which have no branch.
    void close_overlapping_loops();

    mutable double comparisons_ = 0;
};

} // namespace iganet::dxf
