#pragma once

#include <map>

#include "iganet/sketch/planar.h"

namespace iganet {

/// A constrained Delaunay triangulation of some points and the four corners of a square around
/// them, which are numbered after them.
class Delaunay {
public:
    using Edge = std::pair<int, int>;

    /// None if points coincide, or lie on one of the edges that it must have.
    static std::optional<Delaunay> of(const std::vector<Vec>& points,
                                      const std::vector<Edge>& edges);

    /// For each directed edge, the third corner of the triangle on its left.
    [[nodiscard]] const std::map<Edge, int>& apexes() const { return apexes_; }

private:
    explicit Delaunay(const std::vector<Vec>& points);

    [[nodiscard]] std::int64_t orientation(int a, int b, int c) const;
    [[nodiscard]] bool in_circle(int a, int b, int c, int point) const;

    void add(int a, int b, int c);
    void remove(int a, int b, int c);
    bool insert(int point, int near);
    void dig(int point, int a, int b);
    bool constrain(int from, int to);
    /// Triangulates what lies between the edge from a to b and a chain on its left.
    void fill(int a, int b, std::span<const int> chain);

    /// On a grid, where the predicates are exact.
    std::vector<Planar<std::int64_t>> points_;
    std::map<Edge, int> apexes_;
};

} // namespace iganet
