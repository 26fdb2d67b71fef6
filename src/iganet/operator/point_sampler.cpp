#include "iganet/operator/point_sampler.h"

#include <ATen/Parallel.h>

namespace iganet {
namespace {

/// The memory for the cases that are sampled at scattered points at once.
constexpr double point_sampling_bytes = 2e8;

} // namespace

PointSampler::PointSampler(Discretisation discretisation, const at::Tensor& points)
    : discretisation_(std::move(discretisation)), points_(on_host(points)),
      clocks_(discretisation_.problem().geometry.time), fields_(discretisation_) {
    const Problem& problem = discretisation_.problem();
    if (!problem.is_ode()) {
        domain_.emplace(problem.geometry, std::bind_front(&Space::mesh, &discretisation_.space()));
    }
    if (!problem.geometry.has_parameters() && clocks_.inputs().empty()) {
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

Places PointSampler::locate(const CaseTable& cases) const {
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
        std::optional<DomainLocator> locator;
        Clock clock;
        for (std::int64_t i = first; i < last; ++i) {
            if (i == first || i % points == 0) {
                const std::vector<double> row = cases.row(i / points);
                clock = clocks_(row);
                if (domain_) {
                    locator.emplace(*domain_, row);
                }
            }
            const auto point = span_of(points_).subspan(i % points * width, width);
            const auto found = locator
                                   ? DomainLocator::best_of(locator->locate(point.first(dimension)))
                                   : DomainLocator::Location();
            int patch = found ? found->patch : -1;
            Point place = found ? found->at : Point();
            if (geometry.time) {
                place[geometry.time_axis()] = clock.parametric(point.back());
                patch = TimeSpan::holds(place[geometry.time_axis()]) ? patch : -1;
            }
            patches[i] = patch;
            std::copy_n(place.begin(), axes, places + i * axes);
        }
    });
    return {host.patch, host.at.to(discretisation_.options())};
}

PointSampler::Samples PointSampler::operator()(const Batch& batch,
                                               const at::Tensor& coefficients) const {
    const Places places = fixed_places_ ? *fixed_places_ : locate(to_table(batch.parameters));
    return {(places.patch >= 0).expand({batch.size(), -1}), fields_(places, coefficients)};
}

} // namespace iganet
