#include "iganet/linear/direct_solver.h"

#include <fmt/format.h>

#include "iganet/base/resources.h"
#include "iganet/linear/block_tridiagonal_lu.h"
#include "iganet/linear/mumps.h"
#include "iganet/linear/solve_progress.h"

namespace iganet {
namespace {

/// What dense blocks may take, on a CPU and on a GPU.
struct Budget {
    double operations;      ///< for one case
    double bytes;           ///< for the cases that are factored together
    double levels_per_step; ///< whose launches cost as much as a Krylov step
};

Budget budget_of(const Backend& backend) {
    return backend.device().is_cpu() ? Budget{1e13, 5e8, 40} : Budget{1e14, 4e9, 12};
}

/// The share of the memory that factors should hold by their estimate, and the share beyond which
/// MUMPS's own figure refuses them.
constexpr double factor_memory_share = 0.5;
constexpr double max_factor_memory_share = 0.75;

/// MUMPS takes one case after the other, so more together would save little.
constexpr std::int64_t max_mumps_cases = 16;

/// With many right-hand sides, a solve by MUMPS is so many times quicker for each.
constexpr double shared_solve_gain = 3;

/// For each DOF and each column of a block: three blocks and room to work, in double precision.
constexpr double bytes_per_block_entry = 8 * 5;

/// Of the elimination, for each DOF and each entry of a block.
constexpr double operations_per_block_entry = 6;

/// At these widths of a block, the elimination costs a Krylov step for each of its columns, and a
/// solve costs one in all.
constexpr double factor_unit_width = 2000;
constexpr double solve_unit_width = 400;

/// A factorisation that should take so many seconds is announced.
constexpr double announced_seconds = 4;

} // namespace

DirectSolver::DirectSolver(SystemPtr system, Discretisation functions, const CostModel& costs,
                           Method method)
    : system_(std::move(system)), functions_(std::move(functions)), costs_(costs),
      size_(estimate_factorisation(functions_.problem(), functions_.space().meshes())) {
    const bool may_use_mumps = has_mumps() && method == Method::best;
    if (!may_use_mumps || !functions_.backend().device().is_cpu()) {
        cost_dense_blocks(costs);
        if (!may_use_mumps || cases_that_fit() > 0) {
            return;
        }
        levels_.clear();
    }
    bytes_ = size_.nonzeros > INT_MAX ? HUGE_VAL : costs.bytes(size_);
    memory_ = usable_memory();
    analysis_cost_ = costs.analysis(size_);
    factor_cost_ = costs.assembly(size_) + costs.factorisation(size_);
    solve_cost_ = 1 + costs.solve(size_);
    shared_solve_cost_ = 1 + costs.solve(size_) / shared_solve_gain;
}

void DirectSolver::cost_dense_blocks(const CostModel& costs) {
    levels_ = narrowest_level_structure(functions_.problem(), functions_.space());
    const Budget budget = budget_of(functions_.backend());
    const auto width = static_cast<double>(width_of(levels_));
    const auto size = static_cast<double>(functions_.space().size());
    const double share = size / static_cast<double>(system_->discretisation().space().size());
    const bool is_affordable =
        operations_per_block_entry * size * width * width <= budget.operations &&
        costs.bytes({.nonzeros = size_.nonzeros}) <= factor_memory_share * usable_memory();
    bytes_ = bytes_per_block_entry * size * width;
    memory_ = is_affordable ? functions_.backend().memory() : 0;
    factor_cost_ = costs.assembly(size_) + share * width * width / factor_unit_width;
    solve_cost_ = 1 + share * width / solve_unit_width + count(levels_) / budget.levels_per_step;
    shared_solve_cost_ = solve_cost_;
}

bool DirectSolver::is_on_device() const {
    return !levels_.empty() || functions_.backend().device().is_cpu();
}

std::int64_t DirectSolver::cases_that_fit() const {
    return static_cast<std::int64_t>(factor_memory_share * memory_ / bytes_);
}

std::int64_t DirectSolver::cases_at_once() const {
    const auto most = static_cast<std::int64_t>(1 + budget_of(functions_.backend()).bytes / bytes_);
    return std::min({cases_that_fit(), most, levels_.empty() ? max_mumps_cases : INT64_MAX});
}

const Assembler& DirectSolver::assembler() const {
    return assembler_ ? *assembler_ : assembler_.emplace(system_->discretisation(), functions_);
}

Factoriser DirectSolver::make_factoriser() const {
    // The estimate may be off by a few times, but a hopeless matrix is not even assembled.
    if (bytes_ > 2 * memory_) {
        throw std::bad_alloc();
    }
    const SystemUnknowns& unknowns = assembler().unknowns();
    for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
        maps_[type] = {functions_.backend().compile_sparse(unknowns.test, type),
                       functions_.backend().compile_sparse(unknowns.trial, type)};
    }
    if (levels_.empty()) {
        const Symmetry symmetry =
            system_->is_spd() ? Symmetry::definite
            : system_->op().is_symmetric() && !functions_.problem().geometry.time
                ? Symmetry::indefinite
                : Symmetry::none;
        return mumps_factoriser(assembler().matrix(), symmetry, max_factor_memory_share * memory_);
    }
    std::vector<std::int64_t> numbers(functions_.space().size(), -1);
    for (std::int64_t unknown = 0; unknown < unknowns.size(); ++unknown) {
        numbers[unknowns.positions[unknown]] = unknown;
    }
    LevelStructure levels = levels_;
    for (std::vector<std::int64_t>& level : levels) {
        std::ranges::transform(level, level.begin(), [&](std::int64_t i) { return numbers[i]; });
        std::erase(level, -1);
    }
    std::erase(levels, std::vector<std::int64_t>());
    return block_tridiagonal_factoriser(assembler().matrix(), levels,
                                        functions_.backend().device());
}

FactorsPtr DirectSolver::factor(const Linearisation& jacobian) const {
    SolveProgress::show(
        [&] { return fmt::format("factoring a matrix of about {:.2g} unknowns", size_.unknowns); },
        factor_cost_ * costs_.step_seconds() > announced_seconds);
    if (!factoriser_) {
        factoriser_ = make_factoriser();
    }
    return factoriser_(assembler().values(jacobian));
}

LinearMap DirectSolver::inverse(const Factors& factors, const at::Tensor& choice) const {
    return [maps = maps_, solve = factors.inverse(choice)](const at::Tensor& residual) {
        const auto& [test, trial] = maps.at(residual.scalar_type());
        return trial(solve(test(residual.contiguous())));
    };
}

} // namespace iganet
