#pragma once

#include <map>

#include "iganet/geometry/probe.h"
#include "iganet/physics/problem.h"

/// Parameters that are whole functions: of space, or of time where there is no geometry.
namespace iganet {

/// Sets Problem::function_bases and the modes of each RandomField, from the middle case. On a
/// single patch, distances run along the middle line of each axis, which is periodic if it is so
/// for any field. With interfaces or collapsed sides, distances are Euclidean.
void lay_out_functions(Problem& problem);

/// The spline through a formula's values at the Greville points.
class FunctionInterpolator {
public:
    /// `formula` holds coordinates and parameters. `problem` must outlive the interpolator.
    FunctionInterpolator(const Problem& problem, const Expr& formula);

    /// Whether all cases get the same.
    [[nodiscard]] bool is_fixed() const { return is_fixed_; }
    /// Patch after patch. Throws an InputError where the formula is not finite.
    [[nodiscard]] std::vector<double> operator()(const std::vector<double>& parameters) const;
    /// The relative root mean square error of the interpolant that operator() gave.
    [[nodiscard]] double miss(const std::vector<double>& parameters,
                              std::span<const double> coefficients) const;

private:
    const Problem* problem_;
    std::vector<Probe::Family> families_;
    std::vector<Program> programs_; ///< [patch]: the formula, and then the coordinates
    bool is_fixed_;
};

/// The formulas that a user has given for functions, by the position of their parameter.
using FunctionFormulas = std::map<int, Expr>;

/// Cases of `from` as those of `to`, whose functions and shapes may have other bases. Shapes keep
/// their numbers; functions without a formula are interpolated.
CaseTable convert_cases(const CaseTable& cases, const Problem& from, const Problem& to,
                        const FunctionFormulas& formulas = {});

} // namespace iganet
