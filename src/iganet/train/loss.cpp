#include "iganet/train/loss.h"

namespace iganet {
namespace {

/// |c - c+| / |c+|, where c+ is c after some Krylov steps and counts as fixed.
LossValues correction_loss(const Solver& solver, const Batch& batch, const at::Tensor& coefficients,
                           int steps) {
    const at::Tensor correction = solver.correction(batch, coefficients, steps);
    const at::Tensor distance = length(correction);
    // A wild early prediction must not dominate its batch.
    const at::Tensor size = length(coefficients + correction).maximum(distance);
    return {quotient(distance, size),
            correction * (distance * size).reciprocal_().neg_().masked_fill_(distance == 0, 0)};
}

} // namespace

const std::map<std::string, Loss>& loss_types() {
    static const std::map<std::string, Loss> types = {{"correction", correction_loss}};
    return types;
}

} // namespace iganet
