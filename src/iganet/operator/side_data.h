#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// The coefficients `depth` layers behind a constraint's side are those of the spline through
/// `pulled` at its constraint_points().
struct SideFormula {
    const Constraint* constraint = nullptr;
    int depth = 0;
    Expr pulled;
};

/// In the order in which they are written; where two meet, the later takes precedence.
std::vector<SideFormula> side_formulas(const Discretisation& discretisation);

} // namespace iganet
