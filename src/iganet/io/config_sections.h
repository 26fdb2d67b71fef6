#pragma once

#include "iganet/io/config.h"
#include "iganet/io/node.h"

/// The readers of a config's parts; config.cpp puts them together.
namespace iganet {

Geometry read_geometry_section(const Node& node, const Scope& scope,
                               const std::string& file_content);
Resolution read_space_section(const std::optional<Node>& node, const Geometry& geometry);
Problem read_problem(const Node& root, const std::string& geometry_file, Constants constants);
/// Of the section "pde". A vector's components are left for the geometry to set.
std::vector<Field> read_fields(const Node& node);
/// Adds the forms of the interior. Here and below, `scope` is that of the domain.
void read_pde_section(const Node& node, const Scope& scope, Problem& problem);
/// Adds the constraints and flux terms.
void read_boundary_section(const Node& node, const Scope& scope, Problem& problem);
/// The sides that an entry picks with "sides" or "where".
std::vector<Side> read_sides(const Node& entry, const Scope& scope, const Problem& problem);

ModelSettings read_model_section(const Node& node);
TrainingSettings read_training_section(const Node& node);

} // namespace iganet
