#include "iganet/precond/reference_lu.h"

#include <ATen/ops/arange.h>

namespace iganet {

at::Tensor dissimilarity(const at::Tensor& a, const at::Tensor& b) {
    const at::Tensor rows = length(a.to(at::kDouble));
    const at::Tensor columns = length(b.to(at::kDouble)).t();
    return (rows.square() + columns.square() - 2 * a.to(at::kDouble).mm(b.to(at::kDouble).t())) /
           (rows * columns + 1e-300);
}

References::References(const BlockTridiagonalLU& slabs, const Linearisation& jacobian,
                       const LinearMap& rough_inverse, at::Tensor changes, at::Tensor units)
    : factors_(slabs.factor(jacobian, rough_inverse)), changes_(std::move(changes)),
      units_(std::move(units)), fingerprints_(fingerprints(slabs, jacobian)) {}

References References::in_type(at::ScalarType type) const {
    References result = *this;
    for (auto& [above, own, below] : result.factors_) {
        above = above.to(type);
        own = own.to(type);
        below = below.to(type);
    }
    result.changes_ = changes_.to(type);
    result.units_ = units_.to(type);
    return result;
}

at::Tensor References::measured(const BlockTridiagonalLU& slabs, const Batch& batch,
                                const at::Tensor& residual) const {
    BlockTridiagonalLU::Factors first;
    for (const auto& [above, own, below] : factors_) {
        first.push_back({above.slice(0, 0, 1), own.slice(0, 0, 1), below.slice(0, 0, 1)});
    }
    const at::Tensor change = slabs.solve(first, residual);
    slabs.linear_constraints().remove_mean_pressure(batch, change);
    return change / units_;
}

at::Tensor References::fingerprints(const BlockTridiagonalLU& slabs,
                                    const Linearisation& jacobian) const {
    return measured(slabs, jacobian.batch,
                    slabs.op().apply(jacobian, changes_[0].expand_as(jacobian.residual)));
}

at::Tensor References::improved(const BlockTridiagonalLU& slabs, const Batch& batch,
                                const at::Tensor& guess) const {
    const auto merit = [&](const at::Tensor& coefficients) {
        return length(measured(slabs, batch, slabs.op().linearise(batch, coefficients).residual));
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

LinearMap References::bind(const BlockTridiagonalLU& slabs, const Linearisation& jacobian) const {
    const std::int64_t references = fingerprints_.size(0);
    const at::Tensor nearest =
        dissimilarity(fingerprints(slabs, jacobian), fingerprints_).argmin(1, true);
    // The cases of each reference queue up in rows of their own. A GPU cannot ask how many.
    const at::Tensor ahead = (nearest == at::arange(references, nearest.options())).cumsum(0);
    const std::int64_t room = nearest.is_cpu() ? ahead.max().item<std::int64_t>() : nearest.size(0);
    const at::Tensor rows = (nearest * room + ahead.gather(1, nearest) - 1).squeeze(1);
    return
        [&slabs, factors = factors_, rows, size = references * room](const at::Tensor& residual) {
            const at::Tensor queues =
                residual.new_zeros({size, residual.size(1)}).index_copy_(0, rows, residual);
            return slabs.solve(factors, queues).index_select(0, rows);
        };
}

} // namespace iganet
