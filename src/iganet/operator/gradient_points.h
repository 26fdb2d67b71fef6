#pragma once

#include "iganet/geometry/chart.h"
#include "iganet/physics/problem.h"

/// Where derivatives of the solution can be taken.
namespace iganet {

bool has_gradients(const std::vector<Expr>& formulas);

/// Moves a point that is on a side slightly into its patch. There a collapsed side has a gradient,
/// and a formula that jumps at an interface has this patch's value.
Point just_inside(Point at, const TensorBasis& basis);
Grid just_inside(Grid grid, const TensorBasis& basis);

/// A pulled-back condition that fails near the singular corners of a patch, where the gradient of a
/// spline grows without bound even if that of the solution does not.
Expr away_from_singular_corners(const Chart& chart, double least_jacobian);

/// [region]: the scaled Jacobian that this asks for; 0 if the middle case has no such corner.
std::vector<double> least_regular_jacobians(const Problem& problem,
                                            const std::vector<Region>& regions);

} // namespace iganet
