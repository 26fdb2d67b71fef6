#pragma once

#include "iganet/formula/expr.h"
#include "iganet/spline/band_matrix.h"
#include "iganet/spline/quadrature.h"

namespace iganet {

/// Weighted sums over a grid, one for each function of a basis.
struct Integral {
    /// `coefficient` times derivative `orders` of the test function.
    struct Term {
        int component = 0;
        Orders orders{};
        Expr coefficient;
        Orders trial_orders{}; ///< of the trial function, if there is a `trial` basis
    };

    TensorBasis basis;
    int components = 1;
    std::vector<Term> terms;
    Upwinding upwinding;

    /// With this, the sums are the entries of a matrix: one for each product of the FunctionPairs
    /// of all axes. Only the SIMD back end is made for their wide tables.
    TensorBasis trial;

    /// The plain integrals of some expressions over the domain of `basis`.
    static Integral of(const std::vector<Expr>& integrands, const TensorBasis& basis) {
        Integral integral{constant_basis(basis), count(integrands)};
        for (int i = 0; i < count(integrands); ++i) {
            integral.terms.push_back({i, {}, integrands[i]});
        }
        return integral;
    }
};

/// The main work of a back end: evaluate splines at the points of a grid, compute
/// expressions there, and store them or test them with a basis. The expressions may hold symbols
/// of the kinds `parameter`, `spline` and `stored`.
struct GridSpec {
    Grid grid;
    /// By Symbol::index; each is constant along the axes that it lacks.
    std::vector<TensorBasis> splines;
    std::vector<Expr> stored;
    std::vector<Integral> integrals;
};

} // namespace iganet
