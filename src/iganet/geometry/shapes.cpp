#include "iganet/geometry/shapes.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/geometry/topology.h"
#include "iganet/spline/spline.h"

namespace iganet {
namespace {

KnotVector common_knots(const std::vector<ShapeFile>& files, int patch, int axis) {
    const auto own = [&](const ShapeFile& file) {
        return file.geometry.patches[patch].basis[axis].mapped(0, 1);
    };
    int degree = 1;
    int most = files.front().geometry.axes() == 3 ? 16 : 48;
    for (const ShapeFile& file : files) {
        degree = std::max(degree, own(file).degree());
        most = std::max(most, 2 * own(file).elements());
    }
    KnotVector all = KnotVector::uniform(degree, 1);
    for (const ShapeFile& file : files) {
        all = all.elements() > most ? all : all.merged(own(file).with_degree(degree));
    }
    if (all.elements() <= most) {
        return all;
    }
    KnotVector shared = KnotVector::uniform(degree, 1);
    const KnotVector first = own(files.front()).with_degree(degree);
    const std::vector<double> ends = first.breakpoints();
    for (const double knot : std::span(ends).subspan(1, ends.size() - 2)) {
        const KnotVector one = KnotVector::uniform(degree, 1).inserted({knot});
        if (std::ranges::all_of(files, [&](const ShapeFile& file) {
                const KnotVector given = own(file).with_degree(degree);
                return given.merged(one) == given;
            })) {
            shared = shared.inserted(std::vector(first.multiplicity(knot), knot));
        }
    }
    return shared.subdivided(most);
}

/// The homogeneous points of a patch of numbers, as a B-spline on the unit cube.
Spline homogeneous_spline(Patch patch, int dimension, bool rational) {
    patch.set_dimension(dimension);
    std::vector<double> numbers;
    for (const Expr& entry : patch.homogeneous_points()) {
        numbers.push_back(entry.constant().value_or(NAN));
    }
    numbers.resize((dimension + (rational ? 1 : 0)) * size_of(patch.basis), 1);
    for (KnotVector& axis : patch.basis) {
        axis = axis.mapped(0, 1);
    }
    return {patch.basis, numbers};
}

/// The first `dimension` components of a spline, divided by its weight if it has one.
Point position_of(const Spline& homogeneous, int dimension, const Point& at) {
    const double weight = homogeneous.components() > dimension ? homogeneous(dimension, at) : 1;
    Point point{};
    for (int i = 0; i < dimension; ++i) {
        point[i] = homogeneous(i, at) / weight;
    }
    return point;
}

Spline interpolant_of(const Spline& given, const TensorBasis& basis, const ShapeLayout& layout) {
    const Grid grid = greville_grid(basis);
    const std::int64_t size = size_of(grid);
    std::vector<double> values(layout.components() * size);
    for (std::int64_t i = 0; i < size; ++i) {
        const Point at = point_of(grid, i);
        const Point position = position_of(given, layout.dimension, at);
        for (int component = 0; component < layout.components(); ++component) {
            values[component * size + i] =
                layout.rational ? given(component, at) : position[component];
        }
    }
    return Spline::interpolating(basis, values);
}

double deviation(const Spline& given, const Spline& fitted, int dimension) {
    Grid grid;
    for (const KnotVector& axis : given.basis()) {
        grid.push_back(gauss_rule(axis, std::max(axis.degree() + 1, 12 / axis.elements())));
    }
    Box box;
    double most = 0;
    for (std::int64_t i = 0; i < size_of(grid); ++i) {
        const Point point = position_of(given, dimension, point_of(grid, i));
        box.add(point);
        most = std::max(most, distance(point, position_of(fitted, dimension, point_of(grid, i))));
    }
    return most / box.diagonal();
}

void connect_file(ShapeFile& file) {
    at_place(file.name, [&] { connect(file.geometry, GeometrySamples(file.geometry, {})); });
}

} // namespace

ShapeLayout ShapeLayout::holding(const std::vector<ShapeFile>& files) {
    ShapeLayout layout;
    const Geometry& first = files.front().geometry;
    for (int patch = 0; patch < count(first.patches); ++patch) {
        TensorBasis& basis = layout.bases.emplace_back();
        for (int axis = 0; axis < first.axes(); ++axis) {
            basis.push_back(common_knots(files, patch, axis));
        }
    }
    for (const auto& [name, geometry] : files) {
        layout.dimension = std::max(layout.dimension, geometry.needed_dimension());
        layout.rational =
            layout.rational || std::ranges::any_of(geometry.patches, &Patch::is_rational);
    }
    return layout;
}

std::vector<std::int64_t> ShapeLayout::starts() const {
    std::vector<std::int64_t> result = {0};
    for (const TensorBasis& basis : bases) {
        result.push_back(result.back() + components() * size_of(basis));
    }
    return result;
}

void ShapeLayout::parametrise(Geometry& geometry, int first) const {
    for (int index = 0; index < count(bases); ++index) {
        Patch& patch = geometry.patches[index];
        patch = {bases[index], dimension, {}, {}, patch.number};
        const auto size = static_cast<int>(size_of(patch.basis));
        for (int i = first; i < first + size; ++i) {
            const auto column = [&](int component) {
                return Expr(Symbol{Symbol::Kind::parameter, i + component * size});
            };
            for (int coordinate = 0; coordinate < dimension; ++coordinate) {
                patch.points.push_back(column(coordinate) / (rational ? column(dimension) : 1));
            }
            if (rational) {
                patch.weights.push_back(column(dimension));
            }
        }
        first += components() * size;
    }
}

std::span<const double> Shapes::row(int shape) const {
    const std::size_t width = points.size() / names.size();
    return std::span(points).subspan(shape * width, width);
}

double Shapes::add(const ShapeFile& file) {
    if (file.geometry.needed_dimension() > layout.dimension) {
        throw InputError(fmt::format("{}: this shape lies in {}D, and the family in {}D", file.name,
                                     file.geometry.needed_dimension(), layout.dimension));
    }
    double most = 0;
    for (int index = 0; index < count(layout.bases); ++index) {
        const Patch& patch = file.geometry.patches[index];
        Spline spline =
            homogeneous_spline(patch, layout.dimension, layout.rational || patch.is_rational());
        if (spline.basis() != layout.bases[index] || spline.components() != layout.components()) {
            const Spline fitted = interpolant_of(spline, layout.bases[index], layout);
            most = std::max(most, deviation(spline, fitted, layout.dimension));
            spline = fitted;
        }
        std::ranges::copy(spline.coefficients(), std::back_inserter(points));
    }
    names.push_back(file.name);
    return most;
}

Shapes Shapes::in_layout(const ShapeLayout& other) const {
    Shapes result{other, names};
    const std::vector<std::int64_t> starts = layout.starts();
    for (int shape = 0; shape < size(); ++shape) {
        for (int patch = 0; patch < count(layout.bases); ++patch) {
            std::vector<double> numbers(row(shape).begin() + starts[patch],
                                        row(shape).begin() + starts[patch + 1]);
            numbers.resize((layout.dimension + 1) * size_of(layout.bases[patch]), 1);
            std::ranges::copy(
                interpolant_of({layout.bases[patch], numbers}, other.bases[patch], other)
                    .coefficients(),
                std::back_inserter(result.points));
        }
    }
    return result;
}

Shapes Shapes::only(const std::vector<int>& shapes) const {
    Shapes result{layout};
    for (const int shape : shapes) {
        result.names.push_back(names[shape]);
        std::ranges::copy(row(shape), std::back_inserter(result.points));
    }
    return result;
}

void require_same_topology(ShapeFile first, const std::vector<ShapeFile>& files) {
    connect_file(first);
    const Geometry& wanted = first.geometry;
    for (ShapeFile file : files) {
        const Geometry& own = file.geometry;
        if (own.patches.size() != wanted.patches.size() || own.axes() != wanted.axes()) {
            throw InputError(fmt::format(
                "{}: a family needs one topology, but this file has {} of {} directions, and {} "
                "has "
                "{} of {}",
                file.name,
                fmt::format("{} patch{}", own.patches.size(), own.patches.size() == 1 ? "" : "es"),
                own.axes(), first.name, wanted.patches.size(), wanted.axes()));
        }
        connect_file(file);
        for (const Side& side : wanted.all_sides()) {
            const auto joins = [&](const Geometry& geometry) {
                const auto found =
                    std::ranges::equal_range(geometry.interfaces, side, {}, &Interface::first);
                return std::tuple(std::vector(found.begin(), found.end()), geometry.neighbour(side),
                                  geometry.is_collapsed(side));
            };
            if (joins(own) != joins(wanted)) {
                throw InputError(fmt::format("{}: a family needs one topology, but side {} is "
                                             "joined or collapsed otherwise than in {}",
                                             file.name, own.name_of(side), first.name));
            }
        }
    }
}

} // namespace iganet
