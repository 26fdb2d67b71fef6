#pragma once

#include "iganet/geometry/geometry.h"

namespace iganet {

/// A geometry file that has been read.
struct ShapeFile {
    std::string name;
    Geometry geometry;
};

/// How the shapes of a family are written: as splines on the unit cube, all in the same bases.
struct ShapeLayout {
    std::vector<TensorBasis> bases; ///< [patch]
    int dimension = 0;
    bool rational = false;

    /// The smallest bases that represent all files exactly. Where those would be far larger than
    /// any one file's, they have only the common knots and uniform ones between.
    static ShapeLayout holding(const std::vector<ShapeFile>& files);

    [[nodiscard]] int components() const { return dimension + (rational ? 1 : 0); }
    /// [patch + 1]: where its homogeneous points start among the numbers of a shape.
    [[nodiscard]] std::vector<std::int64_t> starts() const;
    [[nodiscard]] std::int64_t width() const { return starts().back(); }
    /// Makes the points of a geometry of this topology the columns of a case, from `first` on.
    void parametrise(Geometry& geometry, int first) const;

    bool operator==(const ShapeLayout&) const = default;
};

/// Geometries of one topology, as rows of numbers.
struct Shapes {
    ShapeLayout layout;
    std::vector<std::string> names;
    std::vector<double> points; ///< [shape, ShapeLayout::width()]

    [[nodiscard]] int size() const { return count(names); }
    [[nodiscard]] std::span<const double> row(int shape) const;
    /// Interpolates a file. Returns the largest interpolation error, relative to the patch's size.
    double add(const ShapeFile& file);
    /// Interpolated in a layout of the same dimension.
    [[nodiscard]] Shapes in_layout(const ShapeLayout& other) const;
    [[nodiscard]] Shapes only(const std::vector<int>& shapes) const;

    bool operator==(const Shapes&) const = default;
};

/// Throws an InputError that names a file unless its patches meet as those of `first` do.
void require_same_topology(ShapeFile first, const std::vector<ShapeFile>& files);

} // namespace iganet
