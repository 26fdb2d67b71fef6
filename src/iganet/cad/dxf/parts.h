#pragma once

#include "iganet/cad/dxf/strays.h"

namespace iganet::dxf {

/// Contours by their positions in a `Nest`, with the layers that name their areas, or -1.
struct Part {
    int outline = 0;
    int layer = -1;
    std::vector<int> holes;
    std::vector<std::pair<int, int>> regions;
    std::string remark; ///< for the list of parts
    std::string doubt;  ///< why it cannot be read, if so
};

/// The closed loops of a sheet, as they lie within each other.
class Nest {
public:
    Nest(const Sheet& sheet, const Graph& graph);

    /// The larger first.
    [[nodiscard]] const std::vector<Contour>& contours() const { return contours_; }
    [[nodiscard]] const std::set<int>& edges() const { return edges_; }

    /// The larger first. Where an outer rectangle may be the sheet's frame, both readings are
    /// there.
    [[nodiscard]] std::vector<Part> parts(const Strays& strays) const;

    /// Whether one lies further left than the other, or else further down.
    [[nodiscard]] bool is_before(Xy a, Xy b) const;

private:
    void add(std::vector<Contour> found);
    [[nodiscard]] bool is_rectangle(int contour) const;
    [[nodiscard]] bool is_frame(int contour, const Strays& strays) const;
    [[nodiscard]] int layer_of_outline(int contour) const;
    /// Adds the part with this outline, and those in its holes.
    void add_parts(int outline, std::vector<Part>& parts) const;
    /// Sorts what lies in an area of that layer into holes and regions.
    void fill(Part& part, int contour, int layer) const;

    const Sheet& sheet_;
    const Graph& graph_;
    std::vector<Contour> contours_;
    std::set<std::set<int>> known_; ///< the edges of each
    std::set<int> edges_;
    std::vector<int> roots_;
    std::vector<std::vector<int>> children_;
};

} // namespace iganet::dxf
