#pragma once

#include "iganet/cad/dxf/contours.h"

namespace iganet::dxf {

/// Open curves that look like a loop once lines span their gaps, or that overlap in place of
/// meeting.
struct BrokenLoop {
    Contour contour;
    std::array<Xy, 2> gap;    ///< the ends of the widest
    bool is_attached = false; ///< both of those lie on closed loops
    bool is_branch = false;   ///< its curves are part of a loop as drawn
    std::optional<Xy> centre; ///< if it is one arc

    /// "a gap of 0.5 from (1, 2) to (1.5, 2)".
    [[nodiscard]] std::string describe_gap() const;
};

/// The curves that belong to no closed loop.
struct Strays {
    /// `used` are the edges of the closed loops.
    Strays(Graph graph, const std::set<int>& used);

    std::vector<std::array<Xy, 2>> ends; ///< of each curve, the longest first
    std::vector<BrokenLoop> broken;      ///< the largest first
};

} // namespace iganet::dxf
