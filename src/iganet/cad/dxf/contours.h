#pragma once

#include "iganet/cad/dxf/graph.h"

namespace iganet::dxf {

/// An edge, walked one way or the other.
struct Step {
    int edge = 0;
    int start = 0; ///< 0 or 1: the end at which it begins

    [[nodiscard]] int from(const Graph& graph) const { return graph.edges[edge].nodes[start]; }
    [[nodiscard]] int to(const Graph& graph) const { return graph.edges[edge].nodes[1 - start]; }
    auto operator<=>(const Step&) const = default;
};

/// A closed walk, anticlockwise, that meets no node twice.
struct Contour {
    Contour(const Graph& graph, std::vector<Step> walk);

    std::vector<Step> steps;
    std::vector<Xy> polygon;
    double area = 0;
    Box box;
    Xy inner_point;       ///< well away from the edges
    std::set<int> layers; ///< on which all of it is drawn

    [[nodiscard]] bool contains(Xy point) const;
    /// Of a contour that does not cross it.
    [[nodiscard]] bool contains(const Contour& other) const;
    [[nodiscard]] std::set<int> edges() const;
    [[nodiscard]] Xy centre() const;
    [[nodiscard]] Xy size() const;
    /// In the digits that tell it from its neighbours.
    [[nodiscard]] std::string spell_centre() const;
};

/// The outer contours of what these edges form, then those of what is left, and so on.
std::vector<Contour> peel(const Graph& graph, std::vector<int> edges);

/// A place where one of the edges `some` crosses one of `all`.
std::optional<Xy> find_crossing(const Graph& graph, const std::set<int>& some,
                                const std::set<int>& all);

} // namespace iganet::dxf
