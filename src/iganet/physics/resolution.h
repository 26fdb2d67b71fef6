#pragma once

#include <map>
#include <optional>
#include <string>

#include "iganet/geometry/side.h"
#include "iganet/spline/knots.h"

namespace iganet {

/// What errors must stay below.
struct Tolerances {
    std::optional<double> field;              ///< relative
    std::map<std::string, double> quantities; ///< by name, each in its own units

    [[nodiscard]] bool empty() const { return !field && quantities.empty(); }
    bool operator==(const Tolerances&) const = default;
};

/// "1e-06, peak=0.01".
std::string describe(const Tolerances& tolerances);

/// Elements that grow away from some sides. The start is the low side of the axis of time.
struct Grading {
    std::vector<Side> sides;
    double size = 0;   ///< of the first, at most; a length or a time
    double growth = 2; ///< from one to the next, in the mean
};

/// [axis]: increasing points at which the quadrature of a patch splits its elements.
using Cuts = std::vector<std::vector<double>>;

/// The elements of a mesh, split at the cuts, as a basis of degree 1.
TensorBasis cells_of(const TensorBasis& mesh, const Cuts& cuts);

/// How fine the spline space is. Time is the last axis.
struct Resolution {
    std::vector<int> degree;     ///< [axis]
    std::vector<int> elements;   ///< [axis], at least
    std::vector<int> quadrature; ///< [axis], Gauss points per element
    std::vector<Grading> gradings;
    /// For the error of the mesh; empty once it has been refined to them.
    Tolerances tolerances;

    /// [patch]: if there are any, these conforming bases take the place of what the rest asks for.
    std::vector<TensorBasis> meshes;
    std::vector<Cuts> cuts; ///< [patch], or none
    /// Whether some cuts are where a feature crosses the rows of Gauss points.
    bool has_cuts_by_rows = false;
    /// Warnings of data that the cuts do not integrate well enough.
    std::vector<std::string> shortfalls;
    /// Whether the mesh has been refined until its measured error was small.
    bool is_verified = false;

    /// What has been found for a problem, as numbers for a checkpoint or another rank: the meshes,
    /// their cuts and Gauss points. There are none if the keys of the config settle all that.
    [[nodiscard]] std::vector<double> packed() const;
    /// Throws an InputError unless the numbers are those of so many patches.
    void unpack(const std::vector<double>& numbers, int patches);
};

} // namespace iganet
