#pragma once

#include "iganet/formula/expr.h"

namespace iganet {

/// For hash tables of nodes; an id is a hash already.
struct IdHash {
    std::size_t operator()(const Expr::Id& id) const noexcept { return id[0]; }
};

} // namespace iganet
