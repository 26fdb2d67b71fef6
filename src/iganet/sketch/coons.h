#pragma once

#include "iganet/sketch/layout.h"

namespace iganet {

/// The tangents of a quadrilateral's Coons patch at one point. Both are linear in its corners, as
/// complex numbers.
struct CoonsStencil {
    std::array<Vec, 4> along_u;
    std::array<Vec, 4> along_v;
    /// At a corner between two segments, which no layout can widen: 1, or -1 if just one of the
    /// tangents leads away from it. Else 0.
    int given = 0;
    bool is_on_hole = false; ///< of a ring, whose layers are thinner than it
};

/// On a lattice that takes in the corners, and is the finer the greater `density` is.
std::vector<CoonsStencil> stencils_of(const Layout::Quad& quad, const Figure& figure, int density);

/// One for each layer. They interpolate the sides in homogeneous coordinates, and so exactly.
std::vector<Patch> coons_patches(const Layout::Quad& quad, const std::vector<VecFormula>& positions,
                                 const Arrangement& arrangement);

} // namespace iganet
