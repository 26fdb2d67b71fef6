#pragma once

#include "iganet/solve/solver.h"

namespace iganet {

/// The cases that scouting looks at.
inline constexpr std::int64_t max_scouts = 24;

/// Tries fast diagonalisation on a few of `cases`. Where it is slow, gives the solver References
/// among those, if they prove faster and `solves` solutions repay them. The solver works in double
/// precision.
void scout_for_references(Solver& solver, const CaseTable& cases, double solves);

/// Those of some solved cases that best stand for all; none if they cannot be afforded. The solver
/// has no references yet.
std::optional<References> references_among(const Solver& solver, const Batch& batch,
                                           const at::Tensor& solutions);

} // namespace iganet
