#include <fmt/format.h>

#include "iganet/config/sections.h"

namespace iganet {
namespace {

/// A side within this share of the domain's size from the axis lies on it.
constexpr double axis_tolerance = 1e-9;

} // namespace

void find_axis(const Node& node, const FamilyBounds& family, Problem& problem) {
    Geometry& geometry = problem.geometry;
    if (geometry.axes() != 2 || geometry.dimension() != 2) {
        node.fail(fmt::format(
            "this needs a planar geometry, in x and y, but it is {}{}D",
            geometry.is_embedded() ? (geometry.axes() == 1 ? "a curve in " : "a surface in ") : "",
            geometry.dimension()));
    }
    const Box first = family.box(0);
    const double margin =
        axis_tolerance * std::hypot(first.high[0] - first.low[0], first.high[1] - first.low[1]);
    for (std::int64_t row = 0; row < family.cases().cases; ++row) {
        if (const double least = family.box(row).low[0]; least < -margin) {
            node.fail(fmt::format(
                "x is the radius, so it cannot be negative, but the geometry reaches x = {:.6g}{}; "
                "draw only the half with x >= 0",
                least, for_case(problem.parameters, family.cases().row(row))));
        }
    }
    const Expr radius(Symbol{Symbol::Kind::coordinate});
    const Expr is_on_axis = call(Op::less_equal, call(Op::abs, radius), margin);
    const std::vector<Side> sides =
        at_place(node.place() + ": x = 0", [&] { return problem.sides_where(is_on_axis); });
    geometry.on_axis.insert(sides.begin(), sides.end());
    // For cases outside the ranges.
    problem.data.push_back({Region::of(sides),
                            {},
                            node.place(),
                            is_on_axis,
                            "have the same sides on the axis in every case, but one leaves it"});
    problem.data.push_back({Region::of(geometry.outer_sides()),
                            {},
                            node.place(),
                            call(Op::less, 0, radius),
                            "have its boundary at x > 0, but does not"});
}

} // namespace iganet
