#pragma once

#include "iganet/sketch/front.h"

namespace iganet {

struct Triangle {
    std::array<int, 3> nodes{}; ///< anticlockwise
    int loop = 0;               ///< the innermost around it
};

/// How far a coarse mesh is refined.
struct Refinement {
    double obtuse = 0;       ///< an edge of the front that faces a wider angle is split
    bool is_strict = false;  ///< whether no angle may be near 0 or 180 degrees
    bool grades_all = false; ///< whether every short edge counts as a detail
};

/// Few triangles that fill the part, graded towards its details. It adds nodes to the front.
/// None if the front cannot be made into a polygon.
std::vector<Triangle> triangulate(Front& front, const Refinement& refinement);

/// Anticlockwise at a node, from its edge to `next` to that to `previous`, between their tangents.
double corner_angle(const Front& front, int previous, int node, int next);

} // namespace iganet
