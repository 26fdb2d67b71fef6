#include "iganet/precond/reference_lu.h"

#include <ATen/ops/arange.h>

namespace iganet {

at::Tensor dissimilarity(const at::Tensor& a, const at::Tensor& b) {
    const at::Tensor rows = length(a.to(at::kDouble));
    const at::Tensor columns = length(b.to(at::kDouble)).t();
    return (rows.square() + columns.square() - 2 * a.to(at::kDouble).mm(b.to(at::kDouble).t())) /
           (rows * columns + tiny_divisor);
}

ReferenceLU::ReferenceLU(std::shared_ptr<const BlockTridiagonalLU> lu,
                         const Linearisation& jacobian, const Preconditioner& rough,
                         at::Tensor changes, at::Tensor units)
    : lu_(std::move(lu)), factors_(lu_->factor(jacobian, rough.set_up(jacobian))),
      changes_(std::move(changes)), units_(std::move(units)), signatures_(signatures(jacobian)) {}

PreconditionerPtr ReferenceLU::transferred_to(const SystemPtr& system) const {
    const at::ScalarType type = system->discretisation().type();
    const auto result = std::make_shared<ReferenceLU>(*this);
    result->lu_ = std::make_shared<const BlockTridiagonalLU>(system);
    for (auto& [above, own, below] : result->factors_) {
        above = above.to(type);
        own = own.to(type);
        below = below.to(type);
    }
    result->changes_ = changes_.to(type);
    result->units_ = units_.to(type);
    return result;
}

at::Tensor ReferenceLU::scaled_solve(const Batch& batch, const at::Tensor& residual) const {
    BlockTridiagonalLU::Factors first;
    for (const auto& [above, own, below] : factors_) {
        first.push_back({above.slice(0, 0, 1), own.slice(0, 0, 1), below.slice(0, 0, 1)});
    }
    const at::Tensor change = lu_->solve(first, residual);
    lu_->system().constraints().remove_mean_pressure(batch, change);
    return change / units_;
}

at::Tensor ReferenceLU::signatures(const Linearisation& jacobian) const {
    return scaled_solve(jacobian.batch, lu_->system().op().apply(
                                            jacobian, changes_[0].expand_as(jacobian.residual)));
}

at::Tensor ReferenceLU::improve_guess(const Batch& batch, at::Tensor guess) const {
    const auto merit = [&](const at::Tensor& coefficients) {
        return length(
            scaled_solve(batch, lu_->system().op().linearise(batch, coefficients).residual));
    };
    at::Tensor best = guess;
    at::Tensor least = merit(guess);
    for (const at::Tensor& change : changes_.unbind(0)) {
        const at::Tensor reached = merit(guess + change);
        best = at::where(reached < least, guess + change, best);
        least = least.fmin(reached);
    }
    return best;
}

LinearMap ReferenceLU::set_up(const Linearisation& jacobian) const {
    const std::int64_t references = signatures_.size(0);
    const at::Tensor nearest = dissimilarity(signatures(jacobian), signatures_).argmin(1, true);
    // The cases of each reference queue up in rows of their own. A GPU cannot ask how many.
    const at::Tensor ahead = (nearest == at::arange(references, nearest.options())).cumsum(0);
    const std::int64_t room = nearest.is_cpu() ? ahead.max().item<std::int64_t>() : nearest.size(0);
    const at::Tensor rows = (nearest * room + ahead.gather(1, nearest) - 1).squeeze(1);
    return [this, rows, size = references * room](const at::Tensor& residual) {
        const at::Tensor queues =
            residual.new_zeros({size, residual.size(1)}).index_copy_(0, rows, residual);
        return lu_->solve(factors_, queues).index_select(0, rows);
    };
}

} // namespace iganet
