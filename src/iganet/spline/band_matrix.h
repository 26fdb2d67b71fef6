#pragma once

#include "iganet/spline/quadrature.h"

namespace iganet {

/// A matrix whose row r is zero outside the columns [first[r], last[r]); both bounds never
/// decrease from one row to the next.
struct BandMatrix {
    int columns = 0;
    int width = 0; ///< of the longest row
    std::vector<int> first;
    std::vector<int> last;
    std::vector<double> values; ///< [row, column - first[row]], `width` a row

    [[nodiscard]] int rows() const { return count(first); }
    [[nodiscard]] std::size_t position(int row, int column) const {
        return static_cast<std::size_t>(row) * width + (column - first[row]);
    }
    [[nodiscard]] double at(int row, int column) const {
        return column >= first[row] && column < last[row] ? values[position(row, column)] : 0;
    }
    [[nodiscard]] BandMatrix transposed() const;
    /// With each row multiplied by its factor.
    [[nodiscard]] BandMatrix scaled(const std::vector<double>& factors) const;
    /// [row, column].
    [[nodiscard]] std::vector<double> dense() const;
};

/// [point, function]: derivative `order` of each basis function at increasing points.
BandMatrix collocation_matrix(const KnotVector& axis, const std::vector<double>& points, int order);

/// The same for the upwinded (SUPG) test functions v + `upwinding` v'.
BandMatrix test_matrix(const KnotVector& axis, const std::vector<double>& points, int order,
                       double upwinding);

/// Interpolation at the Greville abscissae: turns values into coefficients, in place. `data` is
/// [outer, axis.size(), inner].
void interpolate(const KnotVector& axis, std::span<double> data, std::int64_t inner);

} // namespace iganet
