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
    /// The product along the middle axis of `data`, which is [outer, columns, inner].
    [[nodiscard]] std::vector<double> times(std::span<const double> data, std::int64_t inner) const;

    /// [row, column].
    [[nodiscard]] std::vector<double> dense() const;
};

/// [point, function]: derivative `order` of each basis function at increasing points.
BandMatrix collocation_matrix(const KnotVector& axis, const std::vector<double>& points, int order);

/// The test functions along the axis of time: v + share h v' in an element of length h (SUPG).
struct Upwinding {
    int axis = -1;
    double share = 0;
    /// The first function is never tested. If the second takes it in, they still add up to 1, and
    /// the scheme conserves what the equation does.
    bool conserves = false;

    [[nodiscard]] Upwinding along(int other) const { return other == axis ? *this : Upwinding(); }
};

/// As collocation_matrix(), for those test functions.
BandMatrix test_matrix(const KnotVector& axis, const std::vector<double>& points, int order,
                       const Upwinding& upwinding);

/// The pairs (i, j) of a test and a trial function along an axis that meet at some point, ordered
/// by i and then by j. They are that axis's share of the entries of a Galerkin matrix.
struct FunctionPairs {
    /// Both matrices are [point, function].
    FunctionPairs(const BandMatrix& tests, const BandMatrix& trials);

    /// [point, pair]: the products of both functions, for matrices with those same bands.
    [[nodiscard]] BandMatrix products(const BandMatrix& tests, const BandMatrix& trials) const;

    std::vector<int> starts; ///< [i + 1]: the first pair of each test function
    std::vector<int> first;  ///< [i]: the trial function of that pair
};

/// Interpolation at the Greville abscissae: turns values into coefficients, in place. `data` is
/// [outer, axis.size(), inner].
void interpolate(const KnotVector& axis, std::span<double> data, std::int64_t inner);
/// The same at increasing points, of which each lies where the function of its number is not zero.
void interpolate(const KnotVector& axis, const std::vector<double>& points, std::span<double> data,
                 std::int64_t inner);

} // namespace iganet
