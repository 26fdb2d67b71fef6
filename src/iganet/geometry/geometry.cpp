#include "iganet/geometry/geometry.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// Whether the last coordinate is one number throughout, up to the rounding of a text file.
bool is_flat(const Patch& patch) {
    double extent = 0;
    double thickness = 0;
    for (int i = 0; i < count(patch.points); ++i) {
        const int coordinate = i % patch.dimension;
        const auto offset = (patch.points[i] - patch.points[coordinate]).constant();
        if (coordinate + 1 < patch.dimension) {
            extent = std::max(extent, std::abs(offset.value_or(0)));
        } else if (offset) {
            thickness = std::max(thickness, std::abs(*offset));
        } else {
            return false;
        }
    }
    return thickness <= 1e-12 * extent;
}

void drop_last_coordinate(Patch& patch) {
    std::vector<Expr> kept;
    for (int i = 0; i < count(patch.points); ++i) {
        if (i % patch.dimension + 1 < patch.dimension) {
            kept.push_back(patch.points[i]);
        }
    }
    patch.points = std::move(kept);
    --patch.dimension;
}

} // namespace

Patch Patch::box(const std::vector<std::array<Expr, 2>>& bounds) {
    Patch patch{TensorBasis(bounds.size(), KnotVector::uniform(1, 1)), count(bounds)};
    for (int corner = 0; corner < size_of(patch.basis); ++corner) {
        const auto ends = unflatten(corner, shape_of(patch.basis));
        for (int axis = 0; axis < patch.dimension; ++axis) {
            patch.points.push_back(bounds[axis][ends[axis]]);
        }
    }
    return patch;
}

std::vector<Expr> Patch::homogeneous_points() const {
    std::vector<Expr> result;
    for (int coordinate = 0; coordinate < dimension; ++coordinate) {
        for (std::int64_t i = 0; i < size_of(basis); ++i) {
            const Expr& point = points[i * dimension + coordinate];
            result.push_back(is_rational() ? point * weights[i] : point);
        }
    }
    result.insert(result.end(), weights.begin(), weights.end());
    return result;
}

bool Patch::closes_along(int axis) const {
    const std::vector<int> shape = shape_of(basis);
    const std::int64_t across =
        (shape[axis] - 1) * product(std::span(shape).first(axis)) * dimension;
    for (std::int64_t i = 0; i < std::ssize(points); ++i) {
        if (unflatten(i / dimension, shape)[axis] == 0 && !points[i].same_as(points[i + across])) {
            return false;
        }
    }
    return true;
}

void Patch::validate_and_simplify() {
    if (axes() < 1 || axes() > 3) {
        throw InputError(fmt::format("a patch has 1 to 3 directions, not {}", axes()));
    }
    if (std::ranges::any_of(basis, [](const KnotVector& axis) { return axis.degree() < 1; })) {
        throw InputError("the degree of a geometry must be at least 1");
    }
    if (dimension < axes()) {
        throw InputError(
            fmt::format("a patch with {0} directions needs {0} coordinates a point, not {1}",
                        axes(), dimension));
    }
    const std::int64_t size = size_of(basis);
    if (std::ssize(points) != size * dimension) {
        throw InputError(fmt::format(
            "the knots and degrees call for {} points ({}), but there are {}; each direction has "
            "as many points as knots - degree - 1",
            size, fmt::join(shape_of(basis), " x "), points.size() / dimension));
    }
    if (is_rational() && std::ssize(weights) != size) {
        throw InputError(fmt::format("there are {} points but {} weights", size, weights.size()));
    }
    for (int i = 0; i < count(weights); ++i) {
        if (const auto weight = weights[i].constant(); weight && !(*weight > 0)) {
            throw InputError(fmt::format("weight {} of {} is {}; weights must be positive", i + 1,
                                         size, *weight));
        }
    }
    if (std::ranges::all_of(weights, [&](const Expr& w) { return w.same_as(weights[0]); })) {
        weights.clear();
    }
    while (dimension > axes() && is_flat(*this)) {
        drop_last_coordinate(*this);
    }
    if (dimension != axes()) {
        throw InputError(
            fmt::format("this is a {} in {}D; only domains that fill their space are supported",
                        axes() == 1 ? "curve" : (axes() == 2 ? "surface" : "volume"), dimension));
    }
}

bool Geometry::has_parameters() const {
    return depends_on(map, Symbol::Kind::parameter) ||
           std::ranges::any_of(patches, [](const Patch& patch) {
               return depends_on(patch.homogeneous_points(), Symbol::Kind::parameter);
           });
}

std::vector<Side> Geometry::outer_sides() const {
    std::vector<Side> sides;
    for (int patch = 0; patch < count(patches); ++patch) {
        for (int axis = 0; axis < patches[patch].axes(); ++axis) {
            sides.push_back({patch, axis, false});
            sides.push_back({patch, axis, true});
        }
    }
    return sides;
}

std::vector<Side> Geometry::find_sides(std::string_view name) const {
    name = trim(name);
    const Patch& patch = patches.front();
    std::vector<std::string> known = Side::names(patch.axes());
    for (const auto& [boundary, sides] : boundaries) {
        if (lower_case(boundary) == lower_case(name)) {
            return sides;
        }
        known.push_back(boundary);
    }
    if (lower_case(name) == "all") {
        return outer_sides();
    }
    if (const auto parts = split(name, ':'); parts.size() == 2) {
        if (parse_number(parts[0]) != patch.number) {
            throw InputError(fmt::format("\"{}\": there is no patch {}; the only one is number {}",
                                         name, parts[0], patch.number));
        }
        name = trim(parts[1]);
    }
    const auto side = Side::named(name);
    if (!side) {
        throw InputError(fmt::format("unknown side \"{}\"{}", name, suggestion(name, known)));
    }
    if (side->axis >= patch.axes()) {
        throw InputError(fmt::format("a {}D patch has no side \"{}\"; its sides are {}",
                                     patch.axes(), name, join(known)));
    }
    return {*side};
}

} // namespace iganet
