#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace iganet {

/// A degree and knots: the B-spline basis along one axis. The knots may span any interval and need
/// not repeat at its ends. No inner knot repeats more often than the degree, so splines are
/// continuous.
class KnotVector {
public:
    /// Throws an InputError that says what is wrong with the knots.
    KnotVector(int degree, std::vector<double> knots);

    static KnotVector uniform(int degree, int elements, double low = 0, double high = 1);
    /// Open and as smooth as can be, on increasing breakpoints.
    static KnotVector through(int degree, const std::vector<double>& breakpoints);

    [[nodiscard]] int degree() const { return degree_; }
    [[nodiscard]] const std::vector<double>& knots() const { return knots_; }
    /// The number of basis functions.
    [[nodiscard]] int size() const { return static_cast<int>(knots_.size()) - degree_ - 1; }
    [[nodiscard]] double low() const { return knots_[degree_]; }
    [[nodiscard]] double high() const { return knots_[size()]; }
    /// The distinct knots from low() to high().
    [[nodiscard]] std::vector<double> breakpoints() const;
    [[nodiscard]] int elements() const { return static_cast<int>(breakpoints().size()) - 1; }
    [[nodiscard]] int multiplicity(double knot) const;
    /// The largest multiplicity of an interior knot; 0 for one element.
    [[nodiscard]] int inner_multiplicity() const;
    [[nodiscard]] std::vector<double> greville_points() const;

    /// The first of the degree + 1 functions that are nonzero at t. A knot belongs to the span on
    /// its right, and high() to the span on its left.
    [[nodiscard]] int first_function(double t) const;
    /// Writes derivative `order` of those functions at t into `values` (Cox-de Boor); returns
    /// first_function(t).
    int evaluate(double t, int order, std::span<double> values) const;

    /// Knot insertion.
    [[nodiscard]] KnotVector inserted(const std::vector<double>& knots) const;
    /// An open knot vector of another degree, with the same continuity at each knot as far as that
    /// degree allows.
    [[nodiscard]] KnotVector with_degree(int degree) const;
    /// Degree elevation by one, which keeps the continuity at each knot.
    [[nodiscard]] KnotVector elevated() const { return with_degree(degree_ + 1); }
    /// With every element split evenly, so that there are at least `elements`.
    [[nodiscard]] KnotVector subdivided(int elements) const;

    /// The same on another interval, which runs backwards if `flipped`.
    [[nodiscard]] KnotVector mapped(double from, double to, bool flipped = false) const;
    /// The union with a knot vector of the same degree and interval, at the larger multiplicities.
    /// Where two knots differ only by a file's rounding, this one's is kept.
    [[nodiscard]] KnotVector merged(const KnotVector& other) const;

    auto operator<=>(const KnotVector&) const = default;

private:
    int degree_;
    std::vector<double> knots_;
};

/// A tensor-product basis. Its functions are numbered with the first axis fastest.
using TensorBasis = std::vector<KnotVector>;

/// The number of functions along each axis.
std::vector<int> shape_of(const TensorBasis& basis);
std::int64_t size_of(const TensorBasis& basis);

/// The single function 1 on the domain of `basis`: testing with it integrates.
TensorBasis constant_basis(const TensorBasis& basis);

} // namespace iganet
