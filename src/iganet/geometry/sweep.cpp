#include "iganet/geometry/sweep.h"

#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include <algorithm>

namespace iganet {
namespace {

constexpr double widest_arc = 90.001;
constexpr double full_turn_tolerance = 1e-9;
/// As a share of the greatest radius.
constexpr double axis_tolerance = 1e-7;
constexpr int side_samples = 32;

void require_planar(const Geometry& geometry) {
    if (geometry.axes() != 2 || geometry.dimension() != 2) {
        throw InputError(fmt::format("this needs a planar geometry, but the patches have {} in {}D",
                                     counted(geometry.axes(), "direction"), geometry.dimension()));
    }
}

double reach_of(const Geometry& geometry, const std::vector<double>& parameters) {
    std::vector<Expr> radii;
    for (const Patch& patch : geometry.patches) {
        for (int i = 0; i < count(patch.points); i += patch.dimension) {
            radii.push_back(call(Op::abs, patch.points[i]));
        }
    }
    return std::ranges::max(in_case(Program(radii), parameters));
}

/// At the corners, and along the sides whose control points reach across in the `middle` case. What
/// crosses elsewhere shows as a fold.
void require_one_side_of_axis(Geometry& geometry, const std::vector<double>& middle) {
    const double slack = axis_tolerance * reach_of(geometry, middle);
    std::set<Expr::Id> seen;
    for (const Side& side : geometry.all_sides()) {
        const Patch& patch = geometry.patches[side.patch];
        const std::vector<Expr> net = patch.homogeneous_points();
        std::vector<Expr> radii;
        for (const std::int64_t entry : entries_on(side, shape_of(patch.basis))) {
            radii.push_back(net[entry]);
        }
        const KnotVector& knots = patch.basis[1 - side.axis];
        const bool may_cross = std::ranges::min(in_case(Program(radii), middle)) < -slack;
        for (const double t : may_cross ? knots.subdivided(side_samples).breakpoints()
                                        : std::vector{knots.low(), knots.high()}) {
            std::array<double, limits::degree + 1> values{};
            const int first = knots.evaluate(t, 0, values);
            Expr x = 0;
            for (int i = 0; i <= knots.degree(); ++i) {
                x = x + values[i] * radii[first + i];
            }
            if (seen.insert(x.id()).second) {
                geometry.conditions.push_back(
                    {x + slack, "geometry.revolve: the part reaches across the y axis to x < 0"});
            }
        }
    }
}

/// `image` gives the control point of a layer for a planar one.
template <class Image>
void sweep(Geometry& geometry, const KnotVector& axis, const std::vector<Expr>& weights,
           const Image& image) {
    for (Patch& patch : geometry.patches) {
        const Patch planar = patch;
        patch.basis.push_back(axis);
        patch.dimension = 3;
        patch.points.clear();
        patch.weights.clear();
        for (int layer = 0; layer < axis.size(); ++layer) {
            for (int i = 0; i < size_of(planar.basis); ++i) {
                std::ranges::copy(image(layer, planar.points[2 * i], planar.points[2 * i + 1]),
                                  std::back_inserter(patch.points));
                patch.weights.push_back(planar.is_rational() ? planar.weights[i] * weights[layer]
                                                             : weights[layer]);
            }
        }
        patch.validate_and_simplify();
    }
}

std::vector<std::string> name_ends(Geometry& geometry) {
    std::vector<std::string> warnings;
    for (const bool high : {false, true}) {
        const std::string end = high ? "top" : "bottom";
        for (const std::string& name : keys_of(geometry.boundaries)) {
            if (lower_case(name) == end) {
                geometry.boundaries["side:" + name] = geometry.boundaries.extract(name).mapped();
                warnings.push_back(fmt::format(
                    R"("{0}" is an end of the solid; the side that had this name is now "side:{1}")",
                    end, name));
            }
        }
        for (int patch = 0; patch < count(geometry.patches); ++patch) {
            geometry.boundaries[end].push_back({patch, 2, high});
        }
        for (const auto& [region, patches] : geometry.regions) {
            std::vector<Side> sides;
            for (const int patch : patches) {
                sides.push_back({patch, 2, high});
            }
            geometry.aliases.try_emplace(fmt::format("{}:{}", region, end), sides);
        }
    }
    return warnings;
}

} // namespace

std::vector<std::string> extrude(Geometry& geometry, const Expr& thickness) {
    require_planar(geometry);
    geometry.conditions.push_back({thickness, "geometry.extrude: the thickness is not positive"});
    sweep(geometry, KnotVector::uniform(1, 1), {1, 1},
          [&](int layer, const Expr& x, const Expr& y) {
              return std::array{x, y, layer * thickness};
          });
    return name_ends(geometry);
}

std::vector<std::string> revolve(Geometry& geometry, const Expr& degrees,
                                 const LayoutCases& cases) {
    require_planar(geometry);
    const Program angle({degrees});
    double widest = 0;
    for (const std::vector<double>& row : cases.rows) {
        widest = std::max(widest, std::min(360.0, in_case(angle, row)[0]));
    }
    const bool closes = std::abs(in_case(angle, cases.rows.front())[0] - 360) < full_turn_tolerance;
    geometry.conditions.push_back({closes ? full_turn_tolerance - call(Op::abs, degrees - 360)
                                          : call(Op::min, degrees, 360 - degrees),
                                   "geometry.revolve: the angle must be 360 degrees in every case, "
                                   "or else above 0 and below 360"});
    const int arcs = std::max(1, static_cast<int>(std::ceil(widest / widest_arc)));
    require_one_side_of_axis(geometry, cases.rows.front());
    leave_axis_unnamed(geometry, cases.rows.front());
    const Expr step = std::numbers::pi / 180 * degrees / (2 * arcs);
    std::vector<Expr> weights;
    for (int layer = 0; layer <= 2 * arcs; ++layer) {
        weights.push_back(layer % 2 == 0 ? 1 : call(Op::cos, step));
    }
    sweep(geometry, KnotVector::uniform(1, arcs).elevated(), weights,
          [&](int layer, const Expr& x, const Expr& y) {
              const Expr turn = closes && layer == 2 * arcs ? 0 : layer * step;
              return std::array{x * (call(Op::cos, turn) / weights[layer]), y,
                                x * (call(Op::sin, turn) / weights[layer])};
          });
    return closes ? std::vector<std::string>() : name_ends(geometry);
}

void leave_axis_unnamed(Geometry& geometry, const std::vector<double>& parameters) {
    const double slack = axis_tolerance * reach_of(geometry, parameters);
    std::set<Side> on_axis;
    for (const Side& side : geometry.all_sides()) {
        const Patch& patch = geometry.patches[side.patch];
        std::vector<Expr> radii;
        for (const std::int64_t entry : entries_on(side, shape_of(patch.basis))) {
            radii.push_back(patch.points[entry * patch.dimension]);
        }
        if (std::ranges::all_of(in_case(Program(radii), parameters),
                                [&](double x) { return std::abs(x) < slack; })) {
            on_axis.insert(side);
        }
    }
    const auto is_on_axis = [&](const Side& side) { return on_axis.contains(side); };
    for (auto* names : {&geometry.boundaries, &geometry.aliases}) {
        for (auto& [name, sides] : *names) {
            if (!std::ranges::all_of(sides, is_on_axis)) {
                std::erase_if(sides, is_on_axis);
            }
        }
    }
}

} // namespace iganet
