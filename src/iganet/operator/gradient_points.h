#pragma once

#include "iganet/geometry/chart.h"
#include "iganet/physics/problem.h"

/// Where derivatives of the solution can be taken.
namespace iganet {

bool has_gradients(const std::vector<Expr>& formulas);

/// Moves a point that is on a side slightly into its patch, and one on a repeated knot slightly
/// past it. There a collapsed side has a gradient, and a formula that jumps has the value that goes
/// with the spline's. With `is_wide`, that also holds if the jump is off by a file's rounding.
Point just_inside(Point at, const TensorBasis& basis, bool is_wide = false);
Grid just_inside(Grid grid, const TensorBasis& basis, bool is_wide = false);
/// Whether the formulas switch on a curved geometry.
bool needs_wide_margin(const Geometry& geometry, const std::vector<Expr>& formulas);

/// A pulled-back condition that fails near the singular corners of a patch, where the gradient of a
/// spline grows without bound even if that of the solution does not.
Expr away_from_singular_corners(const Chart& chart, double least_jacobian);

/// [region]: the scaled Jacobian that this asks for; 0 if the middle case has no such corner.
std::vector<double> least_regular_jacobians(const Problem& problem,
                                            const std::vector<Region>& regions);

} // namespace iganet
