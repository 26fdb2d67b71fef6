#include "iganet/operator/sampler.h"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/resources.h"
#include "iganet/operator/gradient_points.h"

namespace iganet {

Sampler::Sampler(Discretisation discretisation, int points_per_axis)
    : discretisation_(std::move(discretisation)) {
    const Problem& problem = discretisation_.problem();
    components_.push_back(problem.geometry.dimension());
    for (const Field& field : problem.fields) {
        components_.push_back(field.components);
    }
    for (const Derived& derived : problem.derived) {
        components_.push_back(count(derived.value.entries));
    }
    const double points = count(problem.geometry.patches) *
                          std::pow(points_per_axis, count(discretisation_.space().mesh(0)));
    // Three copies: as computed, as reordered, and on the host.
    const double bytes =
        3 * sizeof(double) * points * std::accumulate(components_.begin(), components_.end(), 0.0);
    const double memory = std::min(usable_memory(), discretisation_.backend().memory());
    if (bytes > memory / 2 || points > limits::points_per_case) {
        throw InputError(
            fmt::format("--grid {}: {:.3g} points a case need {} of memory, and there are {}",
                        points_per_axis, points, format_bytes(bytes), format_bytes(memory)));
    }
    cases_at_once_ = static_cast<std::int64_t>(std::max(1.0, 2e8 / bytes));

    for (const Region& region : problem.interior()) {
        const Chart chart = discretisation_.chart(region);
        std::vector<Expr> stored = chart.position();
        for (int field = 0; field < count(problem.fields); ++field) {
            for (int component = 0; component < problem.fields[field].components; ++component) {
                stored.push_back(
                    chart.pull_back(Expr(Symbol{Symbol::Kind::field, field, component})));
            }
        }
        for (const Derived& derived : problem.derived) {
            for (const Expr& entry : derived.value.entries) {
                // There is no gradient at a singular corner or on a collapsed side.
                const Expr is_regular =
                    call(Op::less, 1e-6, call(Op::abs, chart.scaled_determinant()));
                stored.push_back(
                    select(has_gradients({entry}) ? is_regular : 1, chart.pull_back(entry), NAN));
            }
        }
        Grid grid;
        for (const KnotVector& axis : discretisation_.space().mesh(region.patch)) {
            grid.push_back(even_samples(axis, points_per_axis));
        }
        kernels_.push_back(discretisation_.compile(region.patch, grid, stored));
    }
}

std::vector<at::Tensor> Sampler::operator()(const Batch& batch,
                                            const at::Tensor& coefficients) const {
    std::vector<at::Tensor> patches;
    patches.reserve(kernels_.size());
    for (int patch = 0; patch < count(kernels_); ++patch) {
        patches.push_back(
            kernels_[patch](discretisation_.arguments(patch, batch, coefficients)).stored);
    }
    return at::cat(patches, 2).transpose(1, 2).split_with_sizes(components_, 2);
}

} // namespace iganet
