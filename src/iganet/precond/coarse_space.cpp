#include "iganet/precond/coarse_space.h"

#include <ATen/ops/eye.h>
#include <ATen/ops/kron.h>

namespace iganet {
namespace {

/// The most low-frequency modes along one axis.
constexpr int max_coarse_modes_per_axis = 64;
/// The estimated size of the coarse space up to which its dense products stay cheap.
constexpr int max_coarse_size = 800;
/// The patches' own masses are used only if the least is above this share of the largest.
constexpr double min_patch_mass_share = 1e-8;

/// The most low-frequency modes along an axis with which the dense products stay cheap.
int affordable_low_modes(const PatchBases& bases) {
    const auto size_with = [&](int most) {
        double size = 0;
        for (const std::vector<AxisBasis>& patch : bases.bases) {
            double all = 1;
            double inner = 1;
            for (const AxisBasis& basis : patch) {
                const int low_modes = std::min({most, basis.low_modes(), basis.size()});
                all *= low_modes + 1;
                inner *= low_modes;
            }
            size += all - inner;
        }
        return size;
    };
    int most = max_coarse_modes_per_axis;
    while (most > 0 && size_with(most) > max_coarse_size) {
        --most;
    }
    return most;
}

} // namespace

CoarseSpace::CoarseSpace(const PatchBases& bases, const std::vector<SampledTerm>& terms,
                         bool complete)
    : bases_(&bases) {
    const int max_low_modes = affordable_low_modes(bases);
    std::map<std::int64_t, std::int64_t> by_mode;
    for (int patch = 0; patch < bases.patches(); ++patch) {
        add_patch(patch, max_low_modes, complete, by_mode);
    }
    size_ = std::ssize(by_mode);

    const at::Tensor energy = at::zeros({size_, size_}, at::kDouble);
    std::vector<double> masses(bases.patches());
    for (const SampledTerm& term : terms) {
        add_to(energy, term, std::abs(term.mean));
        const auto& orders = term.test.orders;
        if (!term.region.side && total_order(orders) == 0) {
            masses[term.region.patch] += std::abs(term.mean);
        }
    }
    // With the problem's own mass, the modes serve for any time step.
    const auto [least, most] = std::ranges::minmax(masses);
    const at::Tensor mass = at::zeros_like(energy);
    for (int patch = 0; patch < bases.patches(); ++patch) {
        add_to(mass, {{patch}}, least > min_patch_mass_share * most ? masses[patch] / most : 1);
    }
    modes_ = eigenfunctions(energy.nan_to_num(0, 0, 0), mass, at::eye(size_, at::kDouble));
}

void CoarseSpace::add_patch(int patch, int max_low_modes, bool complete,
                            std::map<std::int64_t, std::int64_t>& by_mode) {
    Local& local = locals_.emplace_back();
    std::vector<std::vector<AxisBasis::Smooth>> smooth;
    std::vector<int> shape;
    for (const AxisBasis& basis : bases_->bases[patch]) {
        shape.push_back(count(smooth.emplace_back(
            basis.smoothest(complete ? INT_MAX : std::min(max_low_modes, basis.low_modes())))));
        std::vector<double> shares(shape.back() * basis.size());
        for (int k = 0; k < shape.back(); ++k) {
            for (const auto& [column, share] : smooth.back()[k].shares) {
                shares[column * shape.back() + k] = share;
            }
        }
        local.columns.push_back(
            basis.columns().mm(to_tensor(shares, {basis.size(), shape.back()}, at::kDouble)));
    }
    std::vector<std::int64_t> kept;
    std::vector<std::int64_t> owners;
    for (std::int64_t i = 0; i < product(shape); ++i) {
        auto index = unflatten(i, shape);
        bool is_inner = true;
        std::vector<std::pair<std::int64_t, double>> parts = {{bases_->part_starts[patch], 1}};
        for (int axis = 0; axis < count(shape); ++axis) {
            const AxisBasis::Smooth& own = smooth[axis][index[axis]];
            index[axis] = own.slot;
            is_inner = is_inner && own.is_inner;
            for (const auto& [part, share] : std::exchange(parts, {})) {
                for (const auto& [column, factor] : own.shares) {
                    parts.emplace_back(part + column * stride_of(bases_->part_shapes[patch], axis),
                                       share * factor);
                }
            }
        }
        if (const std::int64_t mode = bases_->mode_at(patch, index);
            mode >= 0 && (complete || !is_inner)) {
            kept.push_back(i);
            owners.push_back(by_mode.try_emplace(mode, by_mode.size()).first->second);
            for (const auto& [part, share] : parts) {
                shares_.push_back({owners.back(), part, share});
            }
        }
    }
    local.kept = to_indices(kept, at::kCPU);
    local.owners = to_indices(owners, at::kCPU);
}

at::Tensor CoarseSpace::local_matrix(const Operator::SeparableTerm& term) const {
    const Local& local = locals_[term.region.patch];
    at::Tensor matrix = at::ones({1, 1}, at::kDouble);
    for (int axis = 0; axis < count(local.columns); ++axis) {
        const at::Tensor& columns = local.columns[axis];
        matrix = at::kron(
            columns.t().mm(bases_->weights[term.region.patch][axis].factor(term)).mm(columns),
            matrix);
    }
    return matrix.index_select(0, local.kept).index_select(1, local.kept);
}

void CoarseSpace::add_to(const at::Tensor& matrix, const Operator::SeparableTerm& term,
                         double factor) const {
    const at::Tensor& owners = locals_[term.region.patch].owners;
    matrix.view(-1).index_add_(0, (owners.unsqueeze(1) * size_ + owners).flatten(),
                               local_matrix(term).flatten(), factor);
}

at::Tensor CoarseSpace::spectrum(const Operator::SeparableTerm& term) const {
    return diagonal_in(modes_.index_select(0, locals_[term.region.patch].owners),
                       local_matrix(term));
}

} // namespace iganet
