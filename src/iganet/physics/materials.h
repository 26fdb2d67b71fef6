/// Where in a geometry the materials are.
#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// The regions of each material, if the formulas depend on that; otherwise all, as material 0.
std::map<int, std::vector<Region>> split_by_material(const Geometry& geometry,
                                                     const std::vector<Region>& regions,
                                                     const std::vector<Expr>& formulas);

/// The interfaces between patches of different materials.
std::vector<Interface> material_interfaces(const Geometry& geometry);

/// Both sides of each across which some of the formulas are other ones.
std::vector<Side> sides_between_branches(const Geometry& geometry,
                                         const std::vector<Expr>& formulas);

/// Whether the equations hold no derivative in space of a field, nor of its test functions.
bool is_pointwise(const Problem& problem, int field);

/// Lets such fields, as a pressure or a flux, jump between materials and at contacts. They need no
/// term there.
void free_pointwise_fields(Problem& problem);

} // namespace iganet
