#include "iganet/operator/assembler.h"

#include <ATen/Parallel.h>

namespace iganet {
namespace {

/// The rows that are worth a thread.
constexpr std::int64_t rows_per_task = 256;

/// As unflatten(), whatever the component.
std::array<int, max_axes> index_in(std::int64_t flat, const TensorBasis& basis) {
    std::array<int, max_axes> index{};
    for (int axis = 0; axis < count(basis); ++axis) {
        index[axis] = static_cast<int>(flat % basis[axis].size());
        flat /= basis[axis].size();
    }
    return index;
}

} // namespace

Assembler::Assembler(const Discretisation& discretisation, Discretisation functions)
    : host_(discretisation.on_host()), functions_(std::move(functions)),
      unknowns_(functions_.problem(), functions_.space()), trial_(unknowns_.trial.view()),
      test_(unknowns_.test.view()), patch_of_(functions_.space().size()) {
    const Space& space = functions_.space();
    std::vector<int> component_of(space.size());
    for (int field = 0; field < count(space.fields()); ++field) {
        for (int component = 0; component < space.fields()[field].components; ++component) {
            for (int patch = 0; patch < space.patches(); ++patch) {
                const std::int64_t size = size_of(space.basis(patch, field));
                const std::int64_t first = space.offset(patch, field) + component * size;
                std::fill_n(patch_of_.begin() + first, size, patch);
                std::fill_n(component_of.begin() + first, size, count(components_));
            }
            components_.push_back({field, component});
            components_.back().on_patch.resize(space.patches());
        }
    }
    for (int unknown = 0; unknown < unknowns_.size(); ++unknown) {
        components_[component_of[unknowns_.positions[unknown]]].unknowns.push_back(unknown);
    }
    for (const auto& [whole, form] : host_.forms()) {
        std::vector<Region> regions;
        for (const int patch : whole->patches) {
            regions.push_back(whole->region.on(patch));
        }
        for (const GroupPtr& group : host_.groups(
                 regions, [&](int member) { return functions_.kind_of(regions[member].patch); })) {
            for (Rows& rows : components_) {
                add_blocks(rows, group, *form);
            }
        }
    }
    find_pattern();
}

void Assembler::add_blocks(Rows& rows, const GroupPtr& group, const PulledForm& form) const {
    const Space& space = functions_.space();
    const int patch = group->region.patch;
    const TensorBasis& tests = space.basis(patch, rows.field);
    std::map<std::pair<int, int>, std::vector<Integral::Term>> by_trial;
    for (const auto& [test, trial, coefficient] : form.jacobian) {
        if (test.index == field_slot(rows.field) && test.component == rows.component) {
            by_trial[{trial.index - field_slot(0), trial.component}].push_back(
                {0, test.orders, coefficient, trial.orders});
        }
    }
    const Grid grid = host_.space().quadrature(group->region);
    std::vector<Integral> integrals;
    for (const auto& [trial, terms] : by_trial) {
        const TensorBasis& trials = space.basis(patch, trial.first);
        Block block{count(rows.kernels), count(integrals), trial.first, trial.second, {},
                    shape_of(trials)};
        for (int axis = 0; axis < count(grid); ++axis) {
            block.pairs.emplace_back(collocation_matrix(tests[axis], grid[axis].points, 0),
                                     collocation_matrix(trials[axis], grid[axis].points, 0));
        }
        for (int member = 0; member < group->size(); ++member) {
            rows.on_patch[group->patches[member]].emplace_back(count(rows.blocks), member);
            if (const Region own = group->region.on(group->patches[member]); own.takes_jump) {
                block.beyond.push_back(space.beyond(own.side.value_or(Side()), trial.first));
            }
        }
        rows.blocks.push_back(std::move(block));
        integrals.push_back({tests, 1, terms, host_.space().upwinding(), trials});
    }
    if (!integrals.empty()) {
        rows.kernels.push_back(host_.compile(group, grid, {}, integrals));
    }
}

template <class Visit>
void Assembler::for_parts(const Rows& rows, int row, const Visit& visit) const {
    const Space& space = functions_.space();
    test_.for_row(row, [&](int position, double test_weight) {
        const int patch = patch_of_[position];
        const auto index =
            index_in(position - space.offset(patch, rows.field), space.basis(patch, rows.field));
        for (const auto& [number, member] : rows.on_patch[patch]) {
            const Block& block = rows.blocks[number];

            // The box of trial functions that the test function meets, and that of their entries.
            std::array<int, max_axes> sizes{1, 1, 1, 1};
            std::array<std::int64_t, max_axes + 1> to_trial{1};
            std::array<std::int64_t, max_axes + 1> to_entry{1};
            std::int64_t first_trial = space.offset(patch, block.trial_field);
            std::int64_t first_entry = 0;
            for (int axis = 0; const auto& [starts, first] : block.pairs) {
                sizes[axis] = starts[index[axis] + 1] - starts[index[axis]];
                first_trial += first[index[axis]] * to_trial[axis];
                first_entry += starts[index[axis]] * to_entry[axis];
                to_trial[axis + 1] = to_trial[axis] * block.trial_shape[axis];
                to_entry[axis + 1] = to_entry[axis] * starts.back();
                ++axis;
            }
            first_trial += block.trial_component * to_trial[block.pairs.size()];
            const auto visit_function = [&](std::int64_t trial, std::int64_t entry, double factor) {
                trial_.for_row(trial, [&](int column, double weight) {
                    visit(number, member, entry, column, factor * weight);
                });
            };
            const auto visit_row = [&](std::int64_t trial, std::int64_t entry) {
                for (int i = 0; i < sizes[0]; ++i) {
                    visit_function(trial + i, entry + i, test_weight);
                }
                for (int i = 0; i < sizes[0] && !block.beyond.empty(); ++i) {
                    visit_function(
                        block.beyond[member][trial + i - space.offset(patch, block.trial_field)],
                        entry + i, -test_weight);
                }
            };
            for (int l = 0; l < sizes[3]; ++l) {
                for (int k = 0; k < sizes[2]; ++k) {
                    for (int j = 0; j < sizes[1]; ++j) {
                        visit_row(first_trial + l * to_trial[3] + k * to_trial[2] + j * to_trial[1],
                                  first_entry + l * to_entry[3] + k * to_entry[2] +
                                      j * to_entry[1]);
                    }
                }
            }
        }
    });
}

void Assembler::find_pattern() {
    const std::int64_t size = unknowns_.size();
    std::vector<const Rows*> owners(size);
    for (const Rows& rows : components_) {
        for (const int row : rows.unknowns) {
            owners[row] = &rows;
        }
    }

    // Calls found(row, column) once for each entry.
    const auto for_entries = [&](const auto& found) {
        at::parallel_for(0, size, rows_per_task, [&](std::int64_t first, std::int64_t last) {
            std::vector<int> seen_in(size, -1);
            for (auto row = static_cast<int>(first); row < last; ++row) {
                for_parts(*owners[row], row, [&](int, int, std::int64_t, int column, double) {
                    if (std::exchange(seen_in[column], row) != row) {
                        found(row, column);
                    }
                });
            }
        });
    };
    std::vector<std::int64_t> next(size + 1);
    for_entries([&](int row, int) { ++next[row + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    if (next.back() > INT_MAX) {
        throw std::bad_alloc();
    }
    starts_ = to_tensor(next, {size + 1}, at::kInt);
    columns_ = at::empty({next.back()}, at::kInt);
    for_entries([&, columns = columns_.data_ptr<int>()](int row, int column) {
        columns[next[row]++] = column;
    });
}

void Assembler::gather(const Rows& rows, const std::vector<GridResults>& parts,
                       const at::Tensor& shift, const at::Tensor& values) const {
    const int* starts = starts_.const_data_ptr<int>();
    const int* columns = columns_.const_data_ptr<int>();
    const std::int64_t size = count(rows.unknowns);
    at::parallel_for(
        0, values.size(0) * size, rows_per_task, [&](std::int64_t first, std::int64_t last) {
            std::vector<double> sums(unknowns_.size());
            std::vector<std::pair<const double*, std::int64_t>> sources(rows.blocks.size());
            double* target = nullptr;
            const double* diagonal = nullptr;
            for (std::int64_t task = first; task < last; ++task) {
                if (const std::int64_t own = task / size; task == first || task % size == 0) {
                    std::ranges::transform(rows.blocks, sources.begin(), [&](const Block& block) {
                        const at::Tensor& all = parts[block.kernel].integrals[block.integral];
                        return std::pair(all.const_data_ptr<double>() +
                                             own * all.numel() / values.size(0),
                                         all.size(1));
                    });
                    target = values.data_ptr<double>() + own * values.size(1);
                    diagonal =
                        shift.defined() ? span_of(shift).data() + own * shift.size(1) : nullptr;
                }
                const int row = rows.unknowns[task % size];
                for_parts(
                    rows, row,
                    [&](int block, int member, std::int64_t entry, int column, double weight) {
                        sums[column] +=
                            weight * sources[block].first[member * sources[block].second + entry];
                    });
                if (diagonal != nullptr) {
                    test_.for_row(row, [&](int position, double test_weight) {
                        trial_.for_row(position, [&](int column, double weight) {
                            sums[column] += test_weight * weight * diagonal[position];
                        });
                    });
                }
                for (int k = starts[row]; k < starts[row + 1]; ++k) {
                    target[k] = std::exchange(sums[columns[k]], 0);
                }
            }
        });
}

at::Tensor Assembler::values(const Linearisation& jacobian) const {
    const Batch batch =
        jacobian.coefficients.is_cpu() && jacobian.coefficients.dtype() == at::kDouble
            ? jacobian.batch
            : host_.batch(jacobian.batch.parameters);
    const at::Tensor coefficients = on_host(jacobian.coefficients);
    const bool is_shifted =
        jacobian.shift.defined() && jacobian.shift.size(1) == functions_.space().size();
    const at::Tensor shift = is_shifted ? on_host(jacobian.shift) : at::Tensor();
    at::Tensor result = at::empty({batch.size(), columns_.size(0)}, at::kDouble);
    for (const Rows& rows : components_) {
        std::vector<GridResults> parts;
        for (const PatchKernel& kernel : rows.kernels) {
            parts.push_back(kernel(batch, coefficients));
        }
        gather(rows, parts, shift, result);
    }
    return result;
}

} // namespace iganet
