#pragma once

#include "iganet/formula/expr.h"

namespace iganet {

/// Whether a comparison or a floor() in the formulas depends on a symbol of this kind, so that they
/// may jump as it changes.
bool switches_with(const std::vector<Expr>& formulas, Symbol::Kind kind);

/// The function whose zeros are where a node with is_switch() switches. For Op::floor it is its
/// values that are whole numbers.
Expr switch_function(const Expr& node);

} // namespace iganet
