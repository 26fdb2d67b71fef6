/// The derivative of a formula that jumps has a Dirac impulse there. Equations carry a marker for
/// it while they are read, so that none is lost; no kernel ever sees one.
#pragma once

#include "iganet/formula/expr.h"

namespace iganet {

/// What the jumps of `jumping` add to its derivative along a physical axis. Its own derivative is
/// itself: only whether it is there matters.
Expr impulse(const Expr& jumping, int axis);

struct Impulse {
    Expr jumping;
    int axis = 0;
};

/// None unless the node is an impulse().
std::optional<Impulse> as_impulse(const Expr& node);

/// Takes the impulses out of `roots`, and leaves the symbol of kind `stored` with its position in
/// the place of each.
std::vector<Impulse> extract_impulses(std::vector<Expr>& roots);

Expr without_impulses(const Expr& expr);

} // namespace iganet
