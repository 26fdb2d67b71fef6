#pragma once

#include "iganet/geometry/geometry.h"

namespace iganet {

/// In the order of their names, where "hole2" comes before "hole10".
template <class Member> using NamedSets = std::vector<std::pair<std::string, std::set<Member>>>;

/// What a user picks sides from: the boundaries, and then the outer sides that are in none. Sides
/// that are collapsed or on the axis are left out.
NamedSets<Side> listed_sides(const Geometry& geometry);
NamedSets<int> listed_regions(const Geometry& geometry);

/// A readable summary of a connected geometry in one case. It lists the patches, interfaces and
/// outer sides if a user chose them, and else only what has a name.
std::string describe(const Geometry& geometry, const std::vector<double>& parameters);

} // namespace iganet
