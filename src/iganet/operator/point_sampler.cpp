#include "iganet/operator/point_sampler.h"

#include <ATen/Parallel.h>

namespace iganet {
namespace {

/// The memory for the cases that are sampled at scattered points at once.
constexpr double point_sampling_bytes = 2e8;

/// The patch that comes nearest to `target`, and the place on it; the patch is -1 outside all.
std::pair<int, Point> locate_among(const std::vector<Locator>& patches,
                                   std::span<const double> target) {
    int patch = -1;
    Locator::Location best;
    for (int i = 0; i < count(patches); ++i) {
        if (const auto found = patches[i].locate(target); found && found->gap < best.gap) {
            patch = i;
            best = *found;
        }
    }
    return {patch, best.at};
}

} // namespace

PointSampler::PointSampler(Discretisation discretisation, const at::Tensor& points)
    : discretisation_(std::move(discretisation)), points_(on_host(points)) {
    const Problem& problem = discretisation_.problem();
    const Space& space = discretisation_.space();
    for (int patch = 0; patch < count(problem.geometry.patches); ++patch) {
        families_.emplace_back(problem.geometry, patch, space.mesh(patch));
        auto& kernels = kernels_.emplace_back();
        for (int field = 0; field < count(problem.fields); ++field) {
            kernels.push_back(discretisation_.backend().compile_scattered(
                space.basis(patch, field), {}, discretisation_.type()));
        }
    }
    if (const auto& time = problem.geometry.time) {
        span_ = Program({time->start, time->duration()});
    }
    if (!problem.geometry.has_parameters() && span_.inputs.empty()) {
        fixed_places_ = locate({.cases = 1});
    }
}

std::int64_t PointSampler::cases_at_once() const {
    // The places, and each field as computed, as selected, and on the host.
    double numbers = static_cast<double>(points_.size(1)) + 1;
    for (const Field& field : discretisation_.problem().fields) {
        numbers += 3 * field.components;
    }
    const double bytes = sizeof(double) * numbers * static_cast<double>(points_.size(0));
    return static_cast<std::int64_t>(std::max(1.0, point_sampling_bytes / bytes));
}

PointSampler::Places PointSampler::locate(const CaseTable& cases) const {
    const std::int64_t points = points_.size(0);
    const std::int64_t width = points_.size(1);
    const Geometry& geometry = discretisation_.problem().geometry;
    const int dimension = geometry.dimension();
    // A surface has fewer of these than its points have coordinates.
    const int axes = geometry.axes() + (geometry.time ? 1 : 0);
    const Places host{at::empty({cases.cases, points}, at::kInt),
                      at::empty({cases.cases, points, axes}, at::kDouble)};
    int* patches = host.patch.data_ptr<int>();
    auto* places = host.at.data_ptr<double>();
    at::parallel_for(0, cases.cases * points, 1, [&](std::int64_t first, std::int64_t last) {
        std::vector<Locator> locators;
        std::vector<double> span;
        for (std::int64_t i = first; i < last; ++i) {
            if (i == first || i % points == 0) {
                const std::vector<double> row = cases.row(i / points);
                span = span_.run([&](const Symbol& symbol) { return row[symbol.index]; });
                locators.clear();
                for (int patch = 0; patch < count(families_) && dimension > 0; ++patch) {
                    locators.emplace_back(families_[patch], row);
                }
            }
            const auto point = span_of(points_).subspan(i % points * width, width);
            auto [patch, place] = dimension == 0 ? std::pair(0, Point())
                                                 : locate_among(locators, point.first(dimension));
            if (!span.empty()) {
                place[geometry.time_axis()] = (point.back() - span[0]) / span[1];
                patch = TimeSpan::holds(place[geometry.time_axis()]) ? patch : -1;
            }
            patches[i] = patch;
            std::copy_n(place.begin(), axes, places + i * axes);
        }
    });
    return {host.patch.to(discretisation_.backend().device()),
            host.at.to(discretisation_.options())};
}

PointSampler::Samples PointSampler::operator()(const Batch& batch,
                                               const at::Tensor& coefficients) const {
    const Places places = fixed_places_ ? Places{fixed_places_->patch.expand({batch.size(), -1}),
                                                 fixed_places_->at.expand({batch.size(), -1, -1})}
                                        : locate(to_table(batch.parameters));
    const Problem& problem = discretisation_.problem();
    Samples samples{.inside = places.patch >= 0};
    for (int field = 0; field < count(problem.fields); ++field) {
        at::Tensor values = at::full({}, NAN, discretisation_.options());
        for (int patch = 0; patch < count(kernels_); ++patch) {
            const at::Tensor block = discretisation_.block(patch, field).take(coefficients);
            std::vector<at::Tensor> components;
            for (const at::Tensor& component : block.chunk(problem.fields[field].components, 1)) {
                components.push_back(kernels_[patch][field](component.contiguous(), places.at));
            }
            values =
                at::where((places.patch == patch).unsqueeze(2), at::stack(components, 2), values);
        }
        samples.fields.push_back(values);
    }
    return samples;
}

} // namespace iganet
