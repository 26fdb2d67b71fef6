#include "iganet/linear/block_tridiagonal_lu.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_inv_ex.h>

#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// [case, row, column] of one level's columns.
struct LevelBlocks {
    at::Tensor above;
    at::Tensor own;
    at::Tensor below;
};

/// One at a time: with several threads, LibTorch's batched LU on MKL returns wrong pivots.
at::Tensor inverses(const at::Tensor& matrices) {
    std::vector<at::Tensor> parts = matrices.split(matrices.is_cpu() ? 1 : matrices.size(0));
    for (at::Tensor& part : parts) {
        part = std::get<0>(at::linalg_inv_ex(part));
    }
    return at::cat(parts);
}

class BlockFactors final : public Factors {
public:
    /// Here `own` is the inverse of each pivot, and `below` has been divided by that.
    BlockFactors(std::vector<at::Tensor> levels, std::vector<LevelBlocks> blocks)
        : levels_(std::move(levels)), blocks_(std::move(blocks)) {}

    [[nodiscard]] LinearMap inverse(const at::Tensor& choice) const override {
        LinearMap in_order = [this, alive = shared_from_this()](const at::Tensor& residual) {
            return solve(residual);
        };
        if (!choice.defined()) {
            return in_order;
        }
        // The rows of each matrix queue up in rows of their own. A GPU cannot ask how many.
        const std::int64_t matrices = blocks_.front().own.size(0);
        const at::Tensor column = choice.unsqueeze(1);
        const at::Tensor ahead = (column == at::arange(matrices, choice.options())).cumsum(0);
        const std::int64_t room =
            choice.is_cpu() ? ahead.max().item<std::int64_t>() : choice.size(0);
        const at::Tensor rows = (column * room + ahead.gather(1, column) - 1).squeeze(1);
        return [in_order, rows, size = matrices * room](const at::Tensor& residual) {
            return in_order(
                       residual.new_zeros({size, residual.size(1)}).index_copy_(0, rows, residual))
                .index_select(0, rows);
        };
    }

    [[nodiscard]] FactorsPtr first() const override {
        return changed([](const at::Tensor& block) { return block.slice(0, 0, 1); });
    }

    [[nodiscard]] FactorsPtr in(at::ScalarType type) const override {
        return changed([&](const at::Tensor& block) { return block.to(type); });
    }

private:
    [[nodiscard]] FactorsPtr changed(const LinearMap& change) const {
        std::vector<LevelBlocks> blocks;
        blocks.reserve(blocks_.size());
        for (const auto& [above, own, below] : blocks_) {
            blocks.push_back({change(above), change(own), change(below)});
        }
        return std::make_shared<const BlockFactors>(levels_, std::move(blocks));
    }

    [[nodiscard]] at::Tensor solve(const at::Tensor& residual) const {
        const at::Tensor x = residual.unflatten(0, {blocks_[0].own.size(0), -1})
                                 .mT()
                                 .clone(at::MemoryFormat::Contiguous);
        std::vector<at::Tensor> parts;
        for (int level = 0; level < count(blocks_); ++level) {
            parts.push_back(x.index_select(1, levels_[level]));
            if (level > 0) {
                parts[level].baddbmm_(blocks_[level - 1].below, parts[level - 1], 1, -1);
            }
        }
        for (int level = count(blocks_) - 1; level >= 0; --level) {
            if (level + 1 < count(blocks_)) {
                parts[level].baddbmm_(blocks_[level + 1].above, parts[level + 1], 1, -1);
            }
            parts[level] = blocks_[level].own.bmm(parts[level]);
            x.index_copy_(1, levels_[level], parts[level]);
        }
        return x.mT().flatten(0, 1).contiguous();
    }

    std::vector<at::Tensor> levels_; ///< the unknowns in each
    std::vector<LevelBlocks> blocks_;
};

/// The columns of each level are one dense matrix, with the rows of three levels.
class BlockFactoriser {
public:
    BlockFactoriser(const SparseMatrix& pattern, const LevelStructure& levels,
                    const at::Device& device) {
        std::vector<int> level_of(pattern.rows());
        std::vector<std::int64_t> rank(pattern.rows());
        for (int level = 0; level < count(levels); ++level) {
            levels_.push_back(to_indices(levels[level], device));
            for (std::int64_t i = 0; i < std::ssize(levels[level]); ++i) {
                level_of[levels[level][i]] = level;
                rank[levels[level][i]] = i;
            }
        }
        std::vector<std::vector<std::int64_t>> sources(levels.size());
        std::vector<std::vector<std::int64_t>> targets(levels.size());
        const int* starts = pattern.starts.const_data_ptr<int>();
        const int* columns = pattern.columns.const_data_ptr<int>();
        for (std::int64_t row = 0; row < std::ssize(rank); ++row) {
            for (int entry = starts[row]; entry < starts[row + 1]; ++entry) {
                const int level = level_of[columns[entry]];
                const std::int64_t own_row = rank[row] +
                                             (level_of[row] >= level ? size(level - 1) : 0) +
                                             (level_of[row] > level ? size(level) : 0);
                sources[level].push_back(entry);
                targets[level].push_back(own_row * size(level) + rank[columns[entry]]);
            }
        }
        for (int level = 0; level < count(levels); ++level) {
            entries_.emplace_back(to_indices(sources[level], device),
                                  to_indices(targets[level], device));
        }
    }

    FactorsPtr operator()(const at::Tensor& host_values) const {
        const at::Tensor values = host_values.to(levels_.front().device());
        std::vector<LevelBlocks> blocks;
        for (int level = 0; const auto& [sources, targets] : entries_) {
            const std::vector sizes = {size(level - 1), size(level), size(level + 1)};
            const at::Tensor all =
                values.new_zeros({values.size(0), sizes[0] + sizes[1] + sizes[2], sizes[1]});
            all.flatten(1).index_copy_(1, targets, values.index_select(1, sources));
            const std::vector<at::Tensor> parts = all.split_with_sizes(sizes, 1);
            const at::Tensor own =
                inverses(level == 0 ? parts[1] : parts[1] - blocks.back().below.bmm(parts[0]));
            blocks.push_back({parts[0].clone(), own, parts[2].bmm(own)});
            ++level;
        }
        return std::make_shared<const BlockFactors>(levels_, std::move(blocks));
    }

private:
    [[nodiscard]] std::int64_t size(int level) const {
        return level >= 0 && level < count(levels_) ? levels_[level].size(0) : 0;
    }

    std::vector<at::Tensor> levels_;

    /// [level]: the entries of the matrix that lie in its columns, and where.
    std::vector<std::pair<at::Tensor, at::Tensor>> entries_;
};

} // namespace

Factoriser block_tridiagonal_factoriser(const SparseMatrix& pattern, const LevelStructure& levels,
                                        const at::Device& device) {
    return BlockFactoriser(pattern, levels, device);
}

} // namespace iganet
