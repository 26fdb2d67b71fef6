#pragma once

#include <vector>

#include "iganet/base/axes.h"

/// The algebra of a search has a handful of unknowns, so a call of LibTorch would cost more than
/// all of its arithmetic.
namespace iganet::study {

using Vector = std::vector<double>;
using Rows = std::vector<Vector>;

double inner(const Vector& a, const Vector& b);
/// a + factor * b.
Vector plus(Vector a, double factor, const Vector& b);
/// The largest magnitude of an entry.
double largest(const Vector& a);
/// The largest difference of an entry.
double apart(const Vector& a, const Vector& b);
bool all_finite(const Vector& a);

Rows diagonal_matrix(int size, double entry);
Vector times(const Rows& matrix, const Vector& a);
/// Adds factor * a a^T.
void add_outer(Rows& matrix, double factor, const Vector& a);

/// For a symmetric matrix without negative eigenvalues. An unknown whose pivot is lost to rounding
/// is zero.
Vector solve_positive(Rows matrix, Vector right);

/// The z with the least z^T hessian z / 2 + gradient^T z among those with rows z <= limits.
struct QuadraticProgram {
    struct Solution {
        Vector z;
        Vector multipliers; ///< [row]
    };

    Rows hessian;
    Vector gradient;
    Rows rows;
    Vector limits;

    /// By an interior point method, from a `start` that meets every limit with room to spare.
    [[nodiscard]] Solution solve(Vector start) const;
};

} // namespace iganet::study
