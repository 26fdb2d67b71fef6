#include "iganet/precond/coarse_space.h"

#include <ATen/ops/eye.h>

#include "iganet/precond/aggregation.h"

namespace iganet {
namespace {

/// The most low-frequency modes along one axis.
constexpr int max_coarse_modes_per_axis = 64;
/// The estimated size of the coarse space up to which its dense products stay cheap.
constexpr int max_coarse_size = 800;
/// A scalable one with more functions has aggregates in place of eigenfunctions.
constexpr int max_dense_size = 1000;
/// The patches' own masses are used only if the least is above this share of the largest.
constexpr double min_patch_mass_share = 1e-8;
/// The terms of the last patch are weighed so much more than those of the first.
constexpr double tie_breaking_share = 0.01;

SparseMatrix identity_matrix(std::int64_t size) {
    std::vector<SparseMatrix::Entry> entries(size);
    for (std::int64_t i = 0; i < size; ++i) {
        entries[i] = {i, i, 1};
    }
    return {size, entries};
}

/// The most low-frequency modes along an axis with which the dense products stay cheap.
int affordable_low_modes(const PatchBases& bases) {
    const auto size_with = [&](int most) {
        double size = 0;
        for (const std::vector<AxisBasisPtr>& patch : bases.bases) {
            double all = 1;
            double inner = 1;
            for (const AxisBasisPtr& basis : patch) {
                const int low_modes = std::min({most, basis->low_modes(), basis->size()});
                all *= low_modes + 1;
                inner *= low_modes;
            }
            size += all - inner;
        }
        return size;
    };
    int most = size_with(0) > max_coarse_size ? 0 : max_coarse_modes_per_axis;
    while (most > 0 && size_with(most) > max_coarse_size) {
        --most;
    }
    return most;
}

} // namespace

CoarseSpace::CoarseSpace(const PatchBases& bases, const std::vector<SampledTerm>& terms, Kind kind,
                         bool is_pressure)
    : bases_(&bases), is_pressure_(is_pressure) {
    const int max_low_modes = affordable_low_modes(bases);
    std::vector<std::int64_t> by_mode(bases.modes, -1);
    for (int patch = 0; patch < bases.patches(); ++patch) {
        add_patch(patch, max_low_modes, kind == Kind::complete, by_mode);
    }
    std::vector<std::pair<Operator::SeparableTerm, double>> sizes;
    sizes.reserve(terms.size());
    for (const SampledTerm& term : terms) {
        // A mode of a pressure that jumps must keep to one material, even if their shapes are
        // equal.
        const double tilt = is_pressure && bases.jumps ? tie_breaking_share : 0;
        sizes.emplace_back(term,
                           std::abs(term.mean) * (1 + tilt * term.region.patch / bases.patches()));
    }
    const SparseMatrix energy = assembled(sizes);
    energy.values.nan_to_num_(0, 0, 0);
    if (kind == Kind::scalable && functions_ > max_dense_size) {
        find_aggregates(energy);
    } else {
        find_eigenfunctions(energy, terms);
    }
}

const CoarseSpace::SmoothFunctions& CoarseSpace::smooth_functions(const AxisBasis& basis,
                                                                  int eigenfunctions) {
    SmoothFunctions& smooth = smooth_[&basis];
    if (!smooth.columns.defined()) {
        smooth.functions = basis.smoothest(eigenfunctions);
        const int size = count(smooth.functions);
        std::vector<double> shares(size * basis.size());
        for (int k = 0; k < size; ++k) {
            for (const auto& [column, share] : smooth.functions[k].shares) {
                shares[column * size + k] = share;
            }
        }
        smooth.columns =
            basis.columns().mm(to_tensor(shares, {basis.size(), size}, at::kDouble)).contiguous();
    }
    return smooth;
}

void CoarseSpace::add_patch(int patch, int max_low_modes, bool complete,
                            std::vector<std::int64_t>& by_mode) {
    Local& local = locals_.emplace_back();
    std::vector<int> shape;
    for (const AxisBasisPtr& basis : bases_->bases[patch]) {
        local.axes.push_back(&smooth_functions(
            *basis, complete ? INT_MAX : std::min(max_low_modes, basis->low_modes())));
        shape.push_back(count(local.axes.back()->functions));
    }
    for (std::int64_t i = 0; i < product(shape); ++i) {
        const auto index = unflatten(i, shape);
        auto slots = index;
        bool is_inner = true;
        std::vector<std::pair<std::int64_t, double>> parts = {{bases_->part_starts[patch], 1}};
        for (int axis = 0; axis < count(shape); ++axis) {
            const AxisBasis::Smooth& own = local.axes[axis]->functions[index[axis]];
            slots[axis] = own.slot;
            is_inner = is_inner && own.is_inner;
            for (const auto& [part, share] : std::exchange(parts, {})) {
                for (const auto& [column, factor] : own.shares) {
                    parts.emplace_back(part + column * stride_of(bases_->part_shapes[patch], axis),
                                       share * factor);
                }
            }
        }
        if (const std::int64_t mode = bases_->mode_at(patch, slots);
            mode >= 0 && (complete || !is_inner)) {
            by_mode[mode] = by_mode[mode] < 0 ? functions_++ : by_mode[mode];
            local.kept.push_back(index);
            local.owners.push_back(by_mode[mode]);
            for (const auto& [part, share] : parts) {
                shares_.push_back({by_mode[mode], part, share});
            }
        }
    }
}

std::vector<double> CoarseSpace::local_matrix(const Operator::SeparableTerm& term) const {
    const Local& local = locals_[term.region.patch];
    std::vector<double> matrix(local.kept.size() * local.kept.size(), 1);
    for (int axis = 0; axis < count(local.axes); ++axis) {
        const std::size_t size = local.axes[axis]->functions.size();
        const std::vector<double> factor = bases_->weights[term.region.patch][axis].factor_in(
            term, local.axes[axis]->columns, false);
        for (auto entry = matrix.begin(); const auto& row : local.kept) {
            for (const auto& column : local.kept) {
                *entry++ *= factor[row[axis] * size + column[axis]];
            }
        }
    }
    // A pressure that jumps has a constant in each material.
    if (const double least = bases_->jumps ? least_value(term) : 0; least > 0) {
        std::ranges::transform(matrix, local_matrix({{term.region.patch}}), matrix.begin(),
                               [&](double own, double mass) { return own + least * mass; });
    }
    return matrix;
}

double CoarseSpace::least_value(const Operator::SeparableTerm& term) const {
    const auto axis = std::ranges::find(term.test.orders, 1) - term.test.orders.begin();
    return is_pressure_ && axis < count(bases_->bases.front())
               ? std::pow(bases_->weights[term.region.patch][axis].length(), -2) / bases_->patches()
               : 0;
}

SparseMatrix
CoarseSpace::assembled(const std::vector<std::pair<Operator::SeparableTerm, double>>& terms) const {
    std::vector<std::vector<double>> sums(locals_.size());
    for (const auto& [term, factor] : terms) {
        const std::vector<double> own = local_matrix(term);
        std::vector<double>& sum = sums[term.region.patch];
        sum.resize(own.size());
        std::ranges::transform(sum, own, sum.begin(),
                               [&](double a, double b) { return a + factor * b; });
    }
    std::vector<SparseMatrix::Entry> entries;
    for (int patch = 0; patch < count(locals_); ++patch) {
        const std::vector<std::int64_t>& owners = locals_[patch].owners;
        for (std::size_t i = 0; i < sums[patch].size(); ++i) {
            entries.push_back(
                {owners[i / owners.size()], owners[i % owners.size()], sums[patch][i]});
        }
    }
    return identity_matrix(functions_).times({functions_, entries}, functions_);
}

void CoarseSpace::find_eigenfunctions(const SparseMatrix& energy,
                                      const std::vector<SampledTerm>& terms) {
    std::vector<double> masses(bases_->patches());
    for (const SampledTerm& term : terms) {
        if (!term.region.side && total_order(term.test.orders) == 0) {
            masses[term.region.patch] += std::abs(term.mean);
        }
    }
    // With the problem's own mass, the modes serve for any time step.
    const auto [least, most] = std::ranges::minmax(masses);
    std::vector<std::pair<Operator::SeparableTerm, double>> mass;
    for (int patch = 0; patch < bases_->patches(); ++patch) {
        mass.push_back({{{patch}}, least > min_patch_mass_share * most ? masses[patch] / most : 1});
    }
    const auto dense = [&](const SparseMatrix& matrix) {
        std::vector<double> all(functions_ * functions_);
        for (std::int64_t row = 0; row < functions_; ++row) {
            matrix.view().for_row(
                row, [&](int column, double value) { all[row * functions_ + column] = value; });
        }
        return to_tensor(all, {functions_, functions_}, at::kDouble);
    };
    eigenfunctions_ =
        eigenfunctions(dense(energy), dense(assembled(mass)), at::eye(functions_, at::kDouble))
            .contiguous();
    modes_ = functions_;
}

void CoarseSpace::find_aggregates(const SparseMatrix& energy) {
    prolongations_ = smoothed_aggregation(energy);

    // A pressure's constant has no Laplacian, of which its eigenvalue would be a quotient.
    if (is_pressure_ && !prolongations_.empty()) {
        prolongations_.pop_back();
    }
    std::vector<SparseMatrix::Entry> entries;
    SparseMatrix level = identity_matrix(functions_);
    for (int number = 0; number <= count(prolongations_); ++number) {
        if (number > 0) {
            level = level.times(prolongations_[number - 1], width_of(prolongations_[number - 1]));
        }
        const SparseMatrix::View rows = level.view();
        for (std::int64_t row = 0; row < functions_; ++row) {
            rows.for_row(row, [&](int column, double value) {
                entries.push_back({row, modes_ + column, value});
            });
        }
        modes_ += width_of(level);
    }
    aggregates_.emplace(functions_, entries);
}

void CoarseSpace::add_spectrum(const SampledTerm& term, std::int64_t first,
                               std::vector<SparseMatrix::Entry>& entries) const {
    const int patch = term.region.patch;
    const std::vector<std::int64_t>& owners = locals_[patch].owners;
    const auto size = std::ssize(owners);
    if (!aggregates_) {
        const at::Tensor columns = eigenfunctions_.index_select(0, to_indices(owners, at::kCPU));
        const auto spectrum = [&](const Operator::SeparableTerm& own) {
            return to_vector(
                diagonal_in(columns, to_tensor(local_matrix(own), {size, size}, at::kDouble)));
        };
        std::vector<double> values = spectrum(term);

        // The constant of a pressure, which comes first, counts as a low-frequency mode.
        if (const double least = least_value(term);
            least > 0 && !bases_->jumps && !values.empty()) {
            values[0] += least * spectrum({{patch}})[0];
        }
        for (const double value : values) {
            entries.push_back({first++, term.index, value});
        }
        return;
    }
    // [mode that reaches the patch, owner].
    std::vector<int> modes;
    std::vector<double> shares;
    const SparseMatrix::View rows = aggregates_->view();
    for (std::int64_t i = 0; i < size; ++i) {
        rows.for_row(owners[i], [&](int mode, double share) {
            const auto known = std::ranges::find(modes, mode) - modes.begin();
            modes.resize(std::max(std::ssize(modes), known + 1), mode);
            shares.resize(modes.size() * size);
            shares[known * size + i] = share;
        });
    }
    const std::vector<double> matrix = local_matrix(term);
    for (const double* own = shares.data(); const int mode : modes) {
        double energy = 0;
        for (std::int64_t i = 0; i < size; ++i) {
            energy += own[i] * std::inner_product(own, own + size, &matrix[i * size], 0.0);
        }
        entries.push_back({first + mode, term.index, energy});
        own += size;
    }
}

std::pair<LinearMap, LinearMap> CoarseSpace::transforms(const Backend& backend,
                                                        at::ScalarType type) const {
    if (!aggregates_) {
        const at::Tensor modes = eigenfunctions_.to(backend.device(), type);
        return {[modes](const at::Tensor& x) { return x.mm(modes); },
                [modes](const at::Tensor& x) { return x.mm(modes.t()); }};
    }
    // A level at a time, whose rows are short.
    std::vector<SparseKernel> restrictions;
    std::vector<SparseKernel> prolongations;
    std::vector<std::int64_t> sizes = {functions_};
    for (const SparseMatrix& prolongation : prolongations_) {
        sizes.push_back(width_of(prolongation));
        restrictions.push_back(backend.compile_sparse(prolongation.transposed(sizes.back()), type));
        prolongations.push_back(backend.compile_sparse(prolongation, type));
    }
    return {[restrictions](const at::Tensor& residual) {
                std::vector levels = {residual.contiguous()};
                for (const SparseKernel& restriction : restrictions) {
                    levels.push_back(restriction(levels.back()));
                }
                return at::cat(levels, 1);
            },
            [prolongations, sizes](const at::Tensor& modes) {
                const std::vector<at::Tensor> levels = modes.split_with_sizes(sizes, 1);
                at::Tensor sum = levels.back();
                for (int level = count(prolongations) - 1; level >= 0; --level) {
                    sum = levels[level] + prolongations[level](sum.contiguous());
                }
                return sum;
            }};
}

} // namespace iganet
