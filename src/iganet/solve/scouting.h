#pragma once

#include "iganet/solve/solver.h"

namespace iganet {

/// Tries fast diagonalisation on a few of `cases`. Where it is slow, gives the solver References
/// among those, if they prove faster and `solves` solutions repay them. The solver works in double
/// precision.
void scout_for_references(Solver& solver, const CaseTable& cases, double solves);

} // namespace iganet
