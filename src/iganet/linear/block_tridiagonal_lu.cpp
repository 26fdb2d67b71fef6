#include "iganet/linear/block_tridiagonal_lu.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_inv_ex.h>

#include "iganet/space/level_structure.h"

namespace iganet {
namespace {

/// What a factorisation may take, on a CPU and on a GPU.
struct Budget {
    double operations;      ///< for one case
    double bytes;           ///< for the cases that are factored together
    double levels_per_step; ///< whose launches cost as much as a Krylov step
};

Budget budget_of(const Backend& backend) {
    return backend.device().is_cpu() ? Budget{1e12, 5e8, 40} : Budget{1e14, 4e9, 12};
}

/// The share of the memory that factors may hold.
constexpr double factor_memory_share = 1.0 / 3;
/// For each DOF and each column of a block: three blocks and room to work, in double precision.
constexpr double bytes_per_entry = 8 * 4;
/// Of the elimination, for each DOF and each entry of a block.
constexpr double operations_per_entry = 6;
/// In Krylov steps: the probes for one column of the blocks.
constexpr double probe_cost = 0.5;
/// At these widths of a block, the elimination costs a Krylov step for each of its columns, and a
/// solve costs one in all.
constexpr double factor_unit_width = 2000;
constexpr double solve_unit_width = 400;

/// One at a time: with several threads, LibTorch's batched LU on MKL returns wrong pivots.
at::Tensor inverses(const at::Tensor& matrices) {
    std::vector<at::Tensor> parts = matrices.split(matrices.is_cpu() ? 1 : matrices.size(0));
    for (at::Tensor& part : parts) {
        part = std::get<0>(at::linalg_inv_ex(part));
    }
    return at::cat(parts);
}

/// One case of a Jacobian, as so many cases.
Linearisation repeated(const Linearisation& jacobian, std::int64_t row, std::int64_t times) {
    const auto repeat = [&](at::Tensor& tensor) {
        if (tensor.defined()) {
            std::vector<std::int64_t> sizes = tensor.sizes().vec();
            sizes[0] = times;
            tensor = tensor.narrow(0, row, 1).expand(sizes);
        }
    };
    Linearisation result = jacobian;
    repeat(result.batch.parameters);
    std::ranges::for_each(result.batch.points, repeat);
    std::ranges::for_each(result.stored, repeat);
    return result;
}

} // namespace

BlockTridiagonalLU::BlockTridiagonalLU(SystemPtr system) : system_(std::move(system)) {
    const Discretisation& discretisation = system_->discretisation();
    const Problem& problem = discretisation.problem();
    const Space& space = discretisation.space();
    const LevelStructure best = narrowest_level_structure(problem, space);
    width_ = width_of(best);
    for (const auto& level : best) {
        levels_.push_back(to_indices(level, discretisation.backend().device()));
    }

    const Selection free = free_coefficients(discretisation);
    free.add(free_, space.size(), at::ones({1, free.size()}, discretisation.options()));
    tested_ = free_.clone();
    pinned_ = at::zeros_like(free_);
    const std::int64_t times = problem.geometry.time ? space.mesh(0).back().size() : 1;
    for (int field = 0; field < count(problem.fields); ++field) {
        const auto layers = [&](const at::Tensor& mask, int patch) {
            return discretisation.block(patch, field)
                .take(mask)
                .view({problem.fields[field].components, times, -1});
        };
        for (int patch = 0; patch < space.patches() && problem.geometry.time; ++patch) {
            layers(tested_, patch).select(1, 0).zero_();
        }
        if (problem.fields[field].is_up_to_constant) {
            layers(pinned_, 0).select(2, -1).fill_(1);
        }
    }
}

double BlockTridiagonalLU::bytes_per_case() const {
    return bytes_per_entry * static_cast<double>(free_.size(1)) * static_cast<double>(width_);
}

std::int64_t BlockTridiagonalLU::cases_that_fit() const {
    const Backend& backend = system_->discretisation().backend();
    const double operations =
        operations_per_entry * static_cast<double>(free_.size(1)) * std::pow(width_, 2);
    return operations > budget_of(backend).operations
               ? 0
               : static_cast<std::int64_t>(factor_memory_share * backend.memory() /
                                           bytes_per_case());
}

std::int64_t BlockTridiagonalLU::cases_at_once() const {
    const double bytes = budget_of(system_->discretisation().backend()).bytes;
    return std::min(cases_that_fit(), static_cast<std::int64_t>(1 + bytes / bytes_per_case()));
}

double BlockTridiagonalLU::factor_cost() const {
    const auto width = static_cast<double>(width_);
    return width * (probe_cost + width / factor_unit_width);
}

double BlockTridiagonalLU::solve_cost() const {
    const double levels_per_step = budget_of(system_->discretisation().backend()).levels_per_step;
    return 1 + static_cast<double>(width_) / solve_unit_width + count(levels_) / levels_per_step;
}

at::Tensor BlockTridiagonalLU::tested(const at::Tensor& residual) const {
    at::Tensor part = residual * tested_;
    system_->constraints().project_in_space(part);
    return part;
}

at::Tensor BlockTridiagonalLU::square_action(const Linearisation& jacobian, const at::Tensor& sizes,
                                             const at::Tensor& x) const {
    const at::Tensor allowed = x * free_;
    system_->constraints().project(allowed);
    const at::Tensor breach = sizes * (x - allowed);
    return tested(system_->op().apply(jacobian, x) + sizes * pinned_ * x - breach) + breach;
}

std::vector<BlockTridiagonalLU::Blocks>
BlockTridiagonalLU::assemble(const Linearisation& jacobian, const at::Tensor& sizes) const {
    const std::int64_t cases = jacobian.batch.size();
    const int levels = count(levels_);
    const auto rows_of = [&](int level) {
        return level >= 0 && level < levels ? levels_[level] : levels_[0].slice(0, 0, 0);
    };
    std::vector<Blocks> blocks;
    for (int level = 0; level < levels; ++level) {
        const auto block = [&](int rows) {
            return free_.new_empty({cases, rows_of(rows).size(0), levels_[level].size(0)});
        };
        blocks.push_back({block(level - 1), block(level), block(level + 1)});
    }
    // Every third level is probed at once, since their columns share no row.
    const std::int64_t chunk = system_->discretisation().cases_at_once();
    for (std::int64_t task = 0; task < cases * std::min(3, levels); ++task) {
        const std::int64_t row = task % cases;
        const auto colour = static_cast<int>(task / cases);
        for (std::int64_t first = 0; first < width_; first += chunk) {
            const at::Tensor probes =
                free_.new_zeros({std::min(chunk, width_ - first), free_.size(1)});
            for (int level = colour; level < levels; level += 3) {
                probes.scatter_(1, levels_[level].slice(0, first, first + chunk).unsqueeze(1), 1);
            }
            const at::Tensor images =
                square_action(repeated(jacobian, row, probes.size(0)), sizes[row], probes);
            for (int level = colour; level < levels; level += 3) {
                for (int rows = level - 1;
                     const at::Tensor& block :
                     {blocks[level].above, blocks[level].own, blocks[level].below}) {
                    const at::Tensor columns = block[row].slice(1, first, first + chunk);
                    columns.copy_(
                        images.narrow(0, 0, columns.size(1)).index_select(1, rows_of(rows++)).t());
                }
            }
        }
    }
    return blocks;
}

BlockTridiagonalLU::Factors BlockTridiagonalLU::factor(const Linearisation& jacobian,
                                                       const LinearMap& rough_inverse) const {
    const Discretisation& discretisation = system_->discretisation();
    const at::Tensor sizes = at::empty_like(jacobian.residual);
    const at::Tensor rough =
        at::arange(sizes.size(1), sizes.options()).square().sin().expand_as(sizes);
    for (int field = 0; field < count(discretisation.space().fields()); ++field) {
        const Selection& block = discretisation.field(field);
        at::Tensor own;
        block.add(own, sizes.size(1), block.take(rough).contiguous());
        const at::Tensor size = block.take(rough_inverse(own)).abs().mean(1, true);
        block.put(sizes, size.reciprocal().nan_to_num(1, 1).expand({-1, block.size()}));
    }

    Factors blocks = assemble(jacobian, sizes);
    for (int level = 0; level < count(blocks); ++level) {
        auto& [above, own, below] = blocks[level];
        own = inverses(level == 0 ? own : own - blocks[level - 1].below.bmm(above));
        below = below.bmm(own);
    }
    return blocks;
}

at::Tensor BlockTridiagonalLU::solve(const Factors& factors, const at::Tensor& residual) const {
    const at::Tensor x =
        tested(residual).unflatten(0, {factors[0].own.size(0), -1}).mT().contiguous();
    std::vector<at::Tensor> parts;
    for (int level = 0; level < count(factors); ++level) {
        parts.push_back(x.index_select(1, levels_[level]));
        if (level > 0) {
            parts[level].baddbmm_(factors[level - 1].below, parts[level - 1], 1, -1);
        }
    }
    for (int level = count(factors) - 1; level >= 0; --level) {
        if (level + 1 < count(factors)) {
            parts[level].baddbmm_(factors[level + 1].above, parts[level + 1], 1, -1);
        }
        parts[level] = factors[level].own.bmm(parts[level]);
        x.index_copy_(1, levels_[level], parts[level]);
    }
    at::Tensor result = x.mT().flatten(0, 1).contiguous().mul_(free_);
    system_->constraints().project(result);
    return result;
}

} // namespace iganet
