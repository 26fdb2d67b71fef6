#include "iganet/solve/coarse_space.h"

#include <ATen/ops/eye.h>
#include <ATen/ops/kron.h>

namespace iganet {
namespace {

/// The most long waves along an axis with which the dense products stay cheap.
int affordable_waves(const PatchFrames& frames) {
    const auto size_with = [&](int most) {
        double size = 0;
        for (const std::vector<AxisFrame>& patch : frames.frames) {
            double all = 1;
            double inner = 1;
            for (const AxisFrame& frame : patch) {
                const int waves = std::min({most, frame.long_waves(), frame.size()});
                all *= waves + 1;
                inner *= waves;
            }
            size += all - inner;
        }
        return size;
    };
    int most = 64;
    while (most > 0 && size_with(most) > 800) {
        --most;
    }
    return most;
}

} // namespace

CoarseSpace::CoarseSpace(const PatchFrames& frames, const std::vector<SampledPiece>& pieces,
                         bool complete)
    : frames_(&frames) {
    const int most_waves = affordable_waves(frames);
    std::map<std::int64_t, std::int64_t> by_mode;
    for (int patch = 0; patch < frames.patches(); ++patch) {
        add_patch(patch, most_waves, complete, by_mode);
    }
    size_ = std::ssize(by_mode);

    const at::Tensor energy = at::zeros({size_, size_}, at::kDouble);
    std::vector<double> masses(frames.patches());
    for (const SampledPiece& piece : pieces) {
        add_to(energy, piece, std::abs(piece.mean));
        const auto& orders = piece.test.orders;
        if (!piece.region.side && total_order(orders) == 0) {
            masses[piece.region.patch] += std::abs(piece.mean);
        }
    }
    // With the problem's own mass, the modes serve for any step in time.
    const auto [least, most] = std::ranges::minmax(masses);
    const at::Tensor mass = at::zeros_like(energy);
    for (int patch = 0; patch < frames.patches(); ++patch) {
        add_to(mass, {{patch}}, least > 1e-8 * most ? masses[patch] / most : 1);
    }
    modes_ = eigenfunctions(energy.nan_to_num(0, 0, 0), mass, at::eye(size_, at::kDouble));
}

void CoarseSpace::add_patch(int patch, int most_waves, bool complete,
                            std::map<std::int64_t, std::int64_t>& by_mode) {
    Local& local = locals_.emplace_back();
    std::vector<std::vector<AxisFrame::Smooth>> smooth;
    std::vector<int> shape;
    for (const AxisFrame& frame : frames_->frames[patch]) {
        shape.push_back(count(smooth.emplace_back(
            frame.smoothest(complete ? INT_MAX : std::min(most_waves, frame.long_waves())))));
        std::vector<double> shares(shape.back() * frame.size());
        for (int k = 0; k < shape.back(); ++k) {
            for (const auto& [column, share] : smooth.back()[k].shares) {
                shares[column * shape.back() + k] = share;
            }
        }
        local.columns.push_back(
            frame.columns().mm(to_tensor(shares, {frame.size(), shape.back()}, at::kDouble)));
    }
    std::vector<std::int64_t> kept;
    std::vector<std::int64_t> owners;
    for (std::int64_t i = 0; i < product(shape); ++i) {
        auto index = unflatten(i, shape);
        bool is_inner = true;
        std::vector<std::pair<std::int64_t, double>> parts = {{frames_->part_starts[patch], 1}};
        for (int axis = 0; axis < count(shape); ++axis) {
            const AxisFrame::Smooth& own = smooth[axis][index[axis]];
            index[axis] = own.slot;
            is_inner = is_inner && own.is_inner;
            for (const auto& [part, share] : std::exchange(parts, {})) {
                for (const auto& [column, factor] : own.shares) {
                    parts.emplace_back(part + column * stride_of(frames_->part_shapes[patch], axis),
                                       share * factor);
                }
            }
        }
        if (const std::int64_t mode = frames_->mode_at(patch, index);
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

at::Tensor CoarseSpace::local_matrix(const Operator::Piece& piece) const {
    const Local& local = locals_[piece.region.patch];
    at::Tensor matrix = at::ones({1, 1}, at::kDouble);
    for (int axis = 0; axis < count(local.columns); ++axis) {
        const at::Tensor& columns = local.columns[axis];
        matrix = at::kron(
            columns.t().mm(frames_->weights[piece.region.patch][axis].factor(piece)).mm(columns),
            matrix);
    }
    return matrix.index_select(0, local.kept).index_select(1, local.kept);
}

void CoarseSpace::add_to(const at::Tensor& matrix, const Operator::Piece& piece,
                         double factor) const {
    const at::Tensor& owners = locals_[piece.region.patch].owners;
    matrix.view(-1).index_add_(0, (owners.unsqueeze(1) * size_ + owners).flatten(),
                               local_matrix(piece).flatten(), factor);
}

at::Tensor CoarseSpace::spectrum(const Operator::Piece& piece) const {
    return diagonal_in(modes_.index_select(0, locals_[piece.region.patch].owners),
                       local_matrix(piece));
}

} // namespace iganet
