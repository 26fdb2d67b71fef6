#pragma once

#include <functional>

#include "iganet/formula/expr.h"

namespace iganet {

using SymbolRule = std::function<Expr(const Symbol&)>;

/// Puts rule(symbol) in the place of every symbol.
Expr substitute(const Expr& expr, const SymbolRule& rule);

/// Puts `value` in the place of one symbol.
Expr substitute(const Expr& expr, const Symbol& symbol, const Expr& value);

/// Takes out of `roots` the largest subexpressions whose symbols are all `movable`, and returns
/// them. Part i leaves `stand_in(i)` in its place.
std::vector<Expr> hoist(std::vector<Expr>& roots, const std::function<bool(const Symbol&)>& movable,
                        const std::function<Expr(int)>& stand_in);

/// A directional derivative, in symbolic forward mode; `seed` gives that of each symbol.
Expr derivative(const Expr& expr, const SymbolRule& seed);

Expr partial_derivative(const Expr& expr, const Symbol& symbol);

/// The total derivative along physical axis `axis` of an expression in coordinates and fields.
Expr physical_derivative(const Expr& expr, int axis);

/// The total derivative along parametric axis `axis` of an expression in splines.
Expr parametric_derivative(const Expr& expr, int axis);

} // namespace iganet
