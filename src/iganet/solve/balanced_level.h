#pragma once

#include "iganet/operator/discrete_system.h"

namespace iganet {

/// Without Dirichlet data, only its sources and losses set the level of a field. Where these hardly
/// change with it, as radiation at 0 K, the Jacobian is all but singular. This adds to `guess` the
/// constant that balances them, in the cases that need it.
at::Tensor with_balanced_levels(const DiscreteSystem& system, const Batch& batch, at::Tensor guess);

} // namespace iganet
