#pragma once

#include <map>

#include "iganet/solve/krylov_solver.h"

namespace iganet {

struct LossValues {
    at::Tensor value;    ///< [case, 1]
    at::Tensor gradient; ///< [case, coefficient]: of each case's value
};

/// `steps` is the number of Krylov steps, for a loss that takes some.
using Loss = std::function<LossValues(const Batch&, const at::Tensor& coefficients, int steps)>;

struct LossType {
    /// `typical` are the cases that the solver was fitted to.
    Loss (*make)(const KrylovSolver&, const CaseTable& typical, bool has_offsets);
    /// Throws an InputError if the loss does not suit the problem. The flag is the CaseChecker's.
    void (*require)(const Discretisation&, bool may_be_indefinite) = nullptr;
    bool takes_steps = false;
};

const std::map<std::string, LossType>& loss_types();

/// Calls LossType::require, and names the key in its error.
void require_loss(const std::string& name, const Discretisation& discretisation,
                  bool may_be_indefinite);

} // namespace iganet
