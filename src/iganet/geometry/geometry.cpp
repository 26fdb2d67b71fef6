#include "iganet/geometry/geometry.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

int position_of(const Side& side) {
    return 2 * (side.patch * max_axes + side.axis) + (side.high ? 1 : 0);
}

/// The very name comes before one that differs in case.
template <class T> const T* find_named(const std::map<std::string, T>& all, std::string_view name) {
    auto found = all.find(std::string(trim(name)));
    if (found == all.end()) {
        found = std::ranges::find(all, lower_case(trim(name)),
                                  [](const auto& entry) { return lower_case(entry.first); });
    }
    return found == all.end() ? nullptr : &found->second;
}

/// Whether a coordinate is constant, up to the rounding of a text file.
bool is_flat(const std::vector<Patch>& patches, int wanted) {
    double extent = 0;
    double thickness = 0;
    for (const Patch& patch : patches) {
        for (int i = 0; i < count(patch.points); ++i) {
            const int coordinate = i % patch.dimension;
            const Expr& origin = patches.front().points[coordinate];
            const auto own = patch.points[i].constant();
            const auto first = origin.constant();
            const auto offset =
                own && first ? *own - *first : (patch.points[i] - origin).constant();
            if (coordinate != wanted) {
                extent = std::max(extent, std::abs(offset.value_or(0)));
            } else if (offset) {
                thickness = std::max(thickness, std::abs(*offset));
            } else {
                return false;
            }
        }
    }
    return thickness <= 1e-12 * extent;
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
    result.reserve(points.size() + weights.size());
    for (int coordinate = 0; coordinate < dimension; ++coordinate) {
        for (std::size_t i = 0; i < points.size() / dimension; ++i) {
            const Expr& point = points[i * dimension + coordinate];
            result.push_back(is_rational() ? point * weights[i] : point);
        }
    }
    result.insert(result.end(), weights.begin(), weights.end());
    return result;
}

void Patch::set_dimension(int coordinates) {
    if (coordinates == dimension) {
        return;
    }
    std::vector<Expr> changed;
    for (std::int64_t i = 0; i < size_of(basis) * coordinates; ++i) {
        const std::int64_t own = i % coordinates;
        changed.push_back(own < dimension ? points[i / coordinates * dimension + own] : 0);
    }
    points = std::move(changed);
    dimension = coordinates;
}

void Patch::validate_and_simplify() {
    if (axes() < 1 || axes() > 3) {
        throw InputError(fmt::format("a patch has 1 to 3 directions, not {}", axes()));
    }
    if (std::ranges::any_of(basis, [](const KnotVector& axis) { return axis.degree() < 1; })) {
        throw InputError("the degree of a geometry must be at least 1");
    }
    limits::require(std::ranges::max(shape_of(basis)), limits::functions_per_axis,
                    "points in one direction");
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
    if (dimension > 3) {
        throw InputError(fmt::format("a point has at most 3 coordinates, not {}", dimension));
    }
}

int Geometry::needed_dimension() const {
    int needed = patches.front().dimension;
    while (needed > axes() && is_flat(patches, needed - 1)) {
        --needed;
    }
    return needed;
}

void Geometry::set_dimension(int coordinates) {
    for (Patch& patch : patches) {
        patch.set_dimension(coordinates);
    }
}

std::vector<Expr> Geometry::moving_points() const {
    std::vector<Expr> formulas;
    for (const Patch& patch : patches) {
        for (const auto* entries : {&patch.points, &patch.weights}) {
            std::ranges::copy_if(*entries, std::back_inserter(formulas),
                                 [](const Expr& entry) { return !entry.constant(); });
        }
    }
    return formulas;
}

bool Geometry::has_parameters() const {
    return depends_on(map, Symbol::Kind::parameter) ||
           depends_on(moving_points(), Symbol::Kind::parameter);
}

std::vector<Side> Geometry::all_sides() const {
    std::vector<Side> sides;
    for (int patch = 0; patch < count(patches); ++patch) {
        for (int axis = 0; axis < patches[patch].axes(); ++axis) {
            sides.push_back({patch, axis, false});
            sides.push_back({patch, axis, true});
        }
    }
    return sides;
}

int Geometry::samples_per_axis(int wanted, int least) const {
    const double share =
        std::pow(few_patches / static_cast<double>(patches.size()), 1.0 / std::max(1, axes()));
    return std::max(least, static_cast<int>(wanted * std::min(1.0, share)));
}

void Geometry::add_interface(const Interface& interface) {
    interfaces.push_back(interface);
    neighbours.resize(position_of({count(patches)}));
    for (const auto& [side, other] : {std::pair(interface.first, interface.second),
                                      std::pair(interface.second, interface.first)}) {
        neighbours[position_of(side)] = neighbour(side).value_or(other);
    }
}

std::optional<Side> Geometry::neighbour(const Side& side) const {
    return neighbours.empty() ? std::nullopt : neighbours[position_of(side)];
}

bool Geometry::is_collapsed(const Side& side) const {
    return std::ranges::any_of(
        std::ranges::equal_range(collapses, side, {},
                                 [](const Collapse& collapse) { return collapse.sides.front(); }),
        [](const Collapse& collapse) { return collapse.sides.size() == 1; });
}

std::vector<Side> Geometry::outer_sides() const {
    std::vector<Side> sides = all_sides();
    std::erase_if(sides, [&](const Side& side) {
        return neighbour(side) || is_collapsed(side) || on_axis.contains(side);
    });
    return sides;
}

std::string Geometry::name_of(const Side& side) const {
    return patches.size() == 1 ? side.name()
                               : fmt::format("{}:{}", patches[side.patch].number, side.name());
}

std::string Geometry::name_of(int patch) const {
    return patches.size() == 1 ? "the patch" : fmt::format("patch {}", patches[patch].number);
}

std::optional<int> Geometry::find_patch(double number) const {
    if (patches.size() == 1) {
        return patches.front().number == number ? std::optional(0) : std::nullopt;
    }
    const auto found = std::isnan(number) ? patch_by_number.end() : patch_by_number.find(number);
    return found == patch_by_number.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<int>& Geometry::find_region(std::string_view name) const {
    if (const auto* members = find_named(regions, name)) {
        return *members;
    }
    throw InputError(fmt::format("unknown region \"{}\"{}", name,
                                 regions.empty() ? "; the geometry names none"
                                                 : suggestion(name, keys_of(regions))));
}

void Geometry::scale(const Expr& factor) {
    for (Patch& patch : patches) {
        for (Expr& coordinate : patch.points) {
            coordinate = factor * coordinate;
        }
    }
}

std::vector<Side> Geometry::find_sides(std::string_view name) const {
    name = trim(name);
    std::vector<std::string> known = Side::names(axes());
    if (patches.size() > 1) {
        known = {"all", name_of(Side())};
    }
    for (const auto* named : {&boundaries, &aliases}) {
        if (const auto* sides = find_named(*named, name)) {
            return *sides;
        }
    }
    std::ranges::copy(keys_of(boundaries), std::back_inserter(known));
    if (lower_case(name) == "all") {
        return outer_sides();
    }
    std::optional<int> patch;
    if (const auto parts = split(name, ':'); parts.size() == 2) {
        patch = find_patch(parse_number(parts[0]).value_or(NAN));
        if (!patch) {
            const auto [least, most] = std::ranges::minmax(patches, {}, &Patch::number);
            throw InputError(fmt::format(
                "\"{}\": there is no patch {}; {}", name, parts[0],
                patches.size() == 1
                    ? fmt::format("the only one is number {}", least.number)
                    : fmt::format("the numbers run from {} to {}", least.number, most.number)));
        }
        name = trim(parts[1]);
    }
    auto side = Side::named(name);
    if (!side) {
        throw InputError(fmt::format("unknown side \"{}\"{}", name, suggestion(name, known)));
    }
    if (side->axis >= axes()) {
        throw InputError(fmt::format("a {}D patch has no side \"{}\"; its sides are {}", axes(),
                                     name, join(Side::names(axes()))));
    }
    if (!patch && patches.size() > 1) {
        throw InputError(fmt::format(
            R"(each of the {} patches has a side "{}"; name the patch, as in "{}", or use "where". iganet-train --check lists the sides)",
            patches.size(), name, name_of(*side)));
    }
    side->patch = patch.value_or(0);
    return {*side};
}

} // namespace iganet
