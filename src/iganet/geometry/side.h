#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iganet/spline/quadrature.h"

namespace iganet {

/// Where one parametric coordinate of a patch is at an end of its range.
struct Side {
    int patch = 0; ///< a position in Geometry::patches
    int axis = 0;
    bool high = false;

    /// From the number that G+Smo and GeoPDEs give it: 1 for u0, 2 for u1, and so on.
    static Side numbered(int number, int patch = 0) {
        return {patch, (number - 1) / 2, number % 2 == 0};
    }
    /// From "u0" or "west", in any case.
    static std::optional<Side> named(std::string_view name);
    /// Both spellings of all sides of a patch.
    static std::vector<std::string> names(int axes);

    [[nodiscard]] std::string name() const { return {"uvw"[axis], high ? '1' : '0'}; }

    [[nodiscard]] Side opposite() const { return {patch, axis, !high}; }

    auto operator<=>(const Side&) const = default;
};

/// The points of `grid` moved onto a side of the domain of `basis`.
Grid restricted(Grid grid, const TensorBasis& basis, const Side& side);

} // namespace iganet
