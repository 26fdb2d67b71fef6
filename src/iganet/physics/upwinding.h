#pragma once

#include "iganet/physics/problem.h"
#include "iganet/spline/knots.h"

/// Streamline upwinding (SUPG). A pressure needs no twin of it, as Taylor-Hood pairs are stable.
namespace iganet {

/// The terms tau (b . grad v) R for each component that a velocity b carries along, with the strong
/// residual R of its equation. They vanish where the element's Peclet number is at most 1.
Form streamline_upwinding(const Problem& problem);

/// The symbols of kind `mesh` are the components of a piecewise linear spline with this basis.
TensorBasis mesh_coordinate_basis(const TensorBasis& mesh);

/// [axis, function]: its coefficients. Along each axis it grows by 1 for each function of the mesh.
std::vector<double> mesh_coordinates(const TensorBasis& mesh);

} // namespace iganet
