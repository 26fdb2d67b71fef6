#pragma once

#include "iganet/spline/knots.h"

namespace iganet {

/// One derivative of a basis as piecewise polynomials (pp-form), with a table that finds the
/// element of a point in constant time. It is the form in which kernels evaluate at scattered
/// points.
struct PiecewiseBasis {
    /// Polynomials come in groups of this many, the last one filled with zeros.
    static constexpr int group = 4;

    PiecewiseBasis(const KnotVector& axis, int order);

    [[nodiscard]] int elements() const { return static_cast<int>(first.size()); }

    int degree;
    int width; ///< degree + 1, rounded up to whole groups
    /// Whether the elements are equal and their polynomials join, so that scaling a point finds an
    /// element that will do, and element e starts with function e.
    bool uniform = true;
    std::vector<double> ends;       ///< [element + 1]
    std::vector<double> reciprocal; ///< [element]: of its length
    std::vector<int> first;         ///< [element]: its first function
    /// [element, power, function]: Taylor coefficients in (t - element midpoint) / element length.
    std::vector<double> polynomials;
    /// For equal parts of the domain: an element that is not past the start of the part.
    std::vector<int> buckets;
};

} // namespace iganet
