#pragma once

#include <functional>

#include "iganet/operator/discretisation.h"

namespace iganet {

/// A rough solution, which a U-Net sees and whose error it learns.
struct RoughSolution {
    at::Tensor lifting; ///< the Dirichlet and initial data, extended into the domain
    at::Tensor step;    ///< one preconditioned Krylov step from there
};

/// It never waits for the device.
using InputStep = std::function<RoughSolution(const Batch&)>;

/// A network's weights fit only the step that it was trained on. So each version names its own
/// methods, asks select_strategy() for nothing, and never changes once released; tests/formats
/// holds each to its numbers. Throws an InputError for a version that this release does not know.
InputStep make_input_step(int version, const Discretisation& discretisation);

} // namespace iganet
