#pragma once

#include "iganet/formula/expr.h"

namespace iganet {

/// Whether a comparison in the formulas depends on a symbol of this kind, so that they may jump
/// as it changes.
bool switches_with(const std::vector<Expr>& formulas, Symbol::Kind kind);

} // namespace iganet
