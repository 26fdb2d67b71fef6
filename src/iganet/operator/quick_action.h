#pragma once

#include "iganet/operator/assembler.h"

/// Quicker ways to the Jacobian's action than Operator::apply(), for Krylov methods. Residuals
/// always come from the Operator, so these do not change the solution.
namespace iganet {

/// Gives Linearisation::action.
using QuickAction =
    std::function<std::function<at::Tensor(const at::Tensor&)>(const Linearisation&)>;

/// Matrix-free, with each axis's optimal_rule(). It differs from the Operator's action by the
/// error of that rule, which is none for constant coefficients on a box.
QuickAction reduced_quadrature_action(const Discretisation& discretisation);

/// The share of the Gauss points that this has; 1 where coefficients may jump, which would spoil
/// it.
double reduced_quadrature_share(const Discretisation& discretisation);

/// The sparse product with each case's matrix. It needs can_multiply_sparse(), and
/// no Linearisation::shift.
QuickAction sparse_action(const Discretisation& discretisation,
                          std::function<const Assembler&()> assembler);

/// Whether the unknowns of the matrix are simply the free DOFs.
bool can_multiply_sparse(const Discretisation& discretisation);

} // namespace iganet
