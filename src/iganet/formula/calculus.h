#pragma once

#include <functional>

#include "iganet/formula/expr.h"

namespace iganet {

using SymbolRule = std::function<Expr(const Symbol&)>;

/// Puts rule(symbol) in the place of every symbol.
Expr substitute(const Expr& expr, const SymbolRule& rule);

/// Puts `value` in the place of one symbol.
Expr substitute(const Expr& expr, const Symbol& symbol, const Expr& value);

/// Maps the graph bottom-up; `rule` gets a node and the images of its operands.
Expr transform(const Expr& root,
               const std::function<Expr(const Expr&, const std::vector<Expr>&)>& rule);

/// Takes out of `roots` the largest subexpressions whose symbols are all `movable`, and returns
/// them. Part i leaves `stand_in(i)` in its place.
std::vector<Expr> hoist(std::vector<Expr>& roots, const std::function<bool(const Symbol&)>& movable,
                        const std::function<Expr(int)>& stand_in);

/// A directional derivative, in symbolic forward mode; `seed` gives that of each symbol.
Expr derivative(const Expr& expr, const SymbolRule& seed);

Expr partial_derivative(const Expr& expr, const Symbol& symbol);

/// Whether the derivative of a step is the classical one, 0, or an impulse() stands for it.
enum class Impulses : std::uint8_t { dropped, kept };

/// The total derivative along physical axis `axis` of an expression in coordinates and fields.
Expr physical_derivative(const Expr& expr, int axis, Impulses impulses = Impulses::dropped);

/// The total derivative along parametric axis `axis` of an expression in splines.
Expr parametric_derivative(const Expr& expr, int axis);

} // namespace iganet
