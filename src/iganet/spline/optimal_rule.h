#pragma once

#include "iganet/spline/quadrature.h"

namespace iganet {

/// A generalised Gauss rule: as exact as degree + 1 Gauss points in each element for the products
/// of two functions of `axis`, each differentiated up to `order` times, with about (degree +
/// order + 1) / 2 points an element where the knots are simple. Unlike Gauss's rule, it takes the
/// smoothness at the knots for granted.
Rule optimal_rule(const KnotVector& axis, int order);

} // namespace iganet
