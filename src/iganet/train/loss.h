#pragma once

#include <map>

#include "iganet/solve/solver.h"

namespace iganet {

struct LossValues {
    at::Tensor value;    ///< [case, 1]
    at::Tensor gradient; ///< [case, coefficient]: of each case's value
};

/// `steps` is the number of Krylov steps, for a loss that takes some.
using Loss = LossValues (*)(const Solver&, const Batch&, const at::Tensor& coefficients, int steps);

const std::map<std::string, Loss>& loss_types();

} // namespace iganet
