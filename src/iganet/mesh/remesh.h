/// Other meshes for the same problem. All are conforming.
#pragma once

#include "iganet/mesh/axis_classes.h"

namespace iganet {

/// Without every other one of the simple knots that the geometry lacks; none if there are none.
/// The quadrature stays as it is.
std::optional<Problem> coarsened(const Problem& problem);

/// [class][element], along the coordinate of the class: into how many pieces to split it.
using Splits = std::vector<std::vector<int>>;

Problem with_elements_split(const Problem& problem, const AxisClasses& classes,
                            const Splits& splits);

/// With one degree more along the axes of space, or along that of time. The splines get smoother,
/// but for the knots at which the geometry or the data are not.
Problem with_degree_raised(const Problem& problem, bool in_time);

/// Throws an InputError unless Resolution::meshes could be those of the problem.
void require_conforming_meshes(const Problem& problem);

} // namespace iganet
