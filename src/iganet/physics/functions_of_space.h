#pragma once

#include "iganet/geometry/probe.h"
#include "iganet/physics/problem.h"

/// Parameters that are whole functions: of space, or of time where there is no geometry.
namespace iganet {

/// Sets Problem::function_basis and the axes of each RandomField. Distances run along the middle
/// line of each axis, in the middle case. An axis is periodic if it is so for any field.
void lay_out_functions(Problem& problem);

/// The spline through a formula's values at the Greville points.
class FunctionInterpolator {
public:
    /// `formula` holds coordinates and parameters. `problem` must outlive the interpolator.
    FunctionInterpolator(const Problem& problem, const Expr& formula);

    /// Whether all cases get the same.
    [[nodiscard]] bool is_fixed() const { return is_fixed_; }
    /// Throws an InputError where the formula is not finite.
    [[nodiscard]] std::vector<double> operator()(const std::vector<double>& parameters) const;

private:
    const Problem* problem_;
    Probe::Family family_;
    Program program_; ///< the formula, and then the coordinates
    bool is_fixed_;
};

} // namespace iganet
