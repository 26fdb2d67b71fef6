#pragma once

#include "iganet/linear/costs.h"

/// Meshes whose splines are a subspace of a system's. Costs are those of a CostModel.
namespace iganet {

/// Of factoring the coarsest; infinite if that is hardly smaller, or should not fit in memory.
double cost_of_coarsest(const DiscreteSystem& system, const CostModel& costs);

/// [patch]: the finest whose factorisation keeps to `budget`, or else the coarsest. They keep all
/// knots near the places where fast diagonalisation fails in `one` case at these coefficients:
/// where a patch is strongly sheared, as at a singular corner, and where a coefficient jumps.
std::vector<TensorBasis> coarse_meshes(const DiscreteSystem& system, const CostModel& costs,
                                       const Batch& one, const at::Tensor& coefficients,
                                       double budget);

} // namespace iganet
