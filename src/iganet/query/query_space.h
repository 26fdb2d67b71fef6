#pragma once

#include "iganet/base/ranks.h"
#include "iganet/config/config.h"
#include "iganet/query/query.h"

namespace iganet {

/// The space in which the solver answers a query, if that of the `family` will not do: fitted anew
/// if the cases leave what that was fitted to, and refined to Query::mesh_tolerance. The query's
/// cases then become those of that space. `source` is that of the family.
std::optional<Discretisation> space_for(Query& query, const ConfigSource& source,
                                        const Discretisation& family, const Ranks& ranks = {});

} // namespace iganet
