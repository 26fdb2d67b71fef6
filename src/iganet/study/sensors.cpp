#include "iganet/study/sensors.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/points.h"

namespace iganet::study {
namespace {

/// Shares of the domain's size. The search for the nearest point costs more the further it looks.
constexpr std::array reaches = {0.02, 0.15};
/// How far outside a fixed domain the rounded coordinates of a sensor on its surface may lie.
constexpr double max_fixed_gap = 0.003;
/// A gap of a tenth of the domain weighs as much as a miss by the whole spread of a field.
constexpr double gap_stiffness = 10;

} // namespace

Sensors::Sensors(Discretisation discretisation, const Unknowns& unknowns, Measurements measurements)
    : discretisation_(std::move(discretisation)), measurements_(std::move(measurements)),
      fields_(discretisation_), clocks_(discretisation_.problem().geometry.time) {
    const Problem& problem = discretisation_.problem();
    const Geometry& geometry = problem.geometry;
    const std::vector<double> middle =
        unknowns.cases({Vector::Constant(unknowns.size(), 0.5)}).values;
    std::vector<Expr> shape = geometry.map;
    std::ranges::copy(geometry.moving_points(), std::back_inserter(shape));
    Box box;
    if (!problem.is_ode()) {
        domain_.emplace(geometry, std::bind_front(&Space::mesh, &discretisation_.space()));
        for (const Locator::Family& family : domain_->patches) {
            for (const Point& point :
                 Probe(family.probes, middle).points(family.maps->position, family.corners)) {
                box.add(point);
            }
        }
    }
    size_ = box.diagonal();
    shape_columns_ = unknowns.columns_in(shape);
    span_moves_ =
        geometry.time && !unknowns.columns_in({geometry.time->start, geometry.time->end}).empty();
    std::map<Point, int> numbers;
    for (int point = 0; point < count(measurements_.points); ++point) {
        const Point site =
            to_point(std::span(measurements_.points[point]).first(geometry.dimension()));
        site_of_.push_back(numbers.try_emplace(site, count(sites_)).first->second);
        sites_.resize(numbers.size(), site);
        for (const Measurements::Column& column : measurements_.columns) {
            gap_weight_ +=
                gap_stiffness * column.spread / column.unit(point) / measurements_.size();
        }
    }
    if (shape_columns_.empty()) {
        fixed_sites_ = locate_sites(middle);
    }
    require_inside(middle);
}

void Sensors::require_inside(const std::vector<double>& parameters) const {
    const Clock clock = clocks_(parameters);
    for (int point = 0; point < count(site_of_); ++point) {
        const double gap = shape_columns_.empty() ? fixed_sites_[site_of_[point]].gap : 0;
        if (!(gap <= max_fixed_gap)) {
            throw InputError(fmt::format(
                "{} lies outside the domain{}; check its coordinates and units, or remove the row",
                measurements_.describe(point),
                std::isnan(gap) ? ""
                                : fmt::format(" by {:.2g}, and {:.2g} would pass", gap * size_,
                                              max_fixed_gap * size_)));
        }
        if (discretisation_.problem().geometry.time && !span_moves_ &&
            !TimeSpan::holds(clock.parametric(measurements_.points[point].back()))) {
            throw InputError(fmt::format("{} lies outside the time from {:g} to {:g}",
                                         measurements_.describe(point), clock.times.front(),
                                         clock.times.back()));
        }
    }
}

Sensors::Place Sensors::locate(const DomainLocator& domain, const Point& site) const {
    auto best = DomainLocator::best_of(domain.locate(site));
    for (const double reach : reaches) {
        best = best ? best : DomainLocator::best_of(domain.near(site, reach * size_));
    }
    return best ? Place{best->patch, best->at, best->gap / size_} : Place{.gap = NAN};
}

Sensors::Sites Sensors::locate_sites(const std::vector<double>& parameters) const {
    Sites places(sites_.size());
    if (domain_) {
        const DomainLocator domain(*domain_, parameters);
        std::ranges::transform(sites_, places.begin(),
                               [&](const Point& site) { return locate(domain, site); });
    }
    return places;
}

std::vector<Sensors::Sites> Sensors::locate_points(const CaseTable& cases) const {
    // Cases that differ only in their loads or materials share a shape.
    std::map<std::vector<double>, int> numbers;
    std::vector<int> shape_of_case;
    std::vector<std::vector<double>> shapes;
    for (std::int64_t i = 0; i < cases.cases; ++i) {
        const std::vector<double> row = cases.row(i);
        std::vector<double> key;
        for (const int column : shape_columns_) {
            key.push_back(row[column]);
        }
        shape_of_case.push_back(numbers.try_emplace(key, count(shapes)).first->second);
        shapes.resize(numbers.size(), row);
    }
    std::vector<Sites> sites(shapes.size(), fixed_sites_);
    at::parallel_for(0, count(shapes), 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t i = first; i < last && !shape_columns_.empty(); ++i) {
            sites[i] = locate_sites(shapes[i]);
        }
    });
    const int time_axis = discretisation_.problem().geometry.time_axis();
    std::vector<Sites> places(cases.cases);
    for (std::int64_t i = 0; i < cases.cases; ++i) {
        const Clock clock = clocks_(cases.row(i));
        for (int point = 0; point < count(site_of_); ++point) {
            Place& place = places[i].emplace_back(sites[shape_of_case[i]][site_of_[point]]);
            if (discretisation_.problem().geometry.time) {
                const double share = clock.parametric(measurements_.points[point].back());
                place.at[time_axis] = std::clamp(share, 0.0, 1.0);
                place.gap += std::abs(share - place.at[time_axis]);
            }
        }
    }
    return places;
}

at::Tensor Sensors::operator()(const Batch& batch, const at::Tensor& coefficients) const {
    const Problem& problem = discretisation_.problem();
    const int axes = problem.geometry.axes() + (problem.geometry.time ? 1 : 0);
    const std::int64_t points = count(site_of_);
    std::vector<int> patch_numbers;
    std::vector<double> coordinates;
    std::vector<double> distances;
    for (const Sites& places : locate_points(to_table(batch.parameters))) {
        for (const Place& place : places) {
            patch_numbers.push_back(place.patch);
            coordinates.insert(coordinates.end(), place.at.begin(), place.at.begin() + axes);
            distances.push_back(place.gap);
        }
    }
    const std::vector<at::Tensor> fields =
        fields_({to_tensor(patch_numbers, {-1, points}, at::kInt),
                 to_tensor(coordinates, {-1, points, axes}, discretisation_.options())},
                coefficients);
    std::vector<at::Tensor> parts;
    for (const Measurements::Column& column : measurements_.columns) {
        const at::Tensor values = on_host(fields[column.field].select(2, column.component));
        const std::vector<double> units =
            column.deviations.empty() ? std::vector<double>{column.spread} : column.deviations;
        parts.push_back((values - to_tensor(column.values, {-1}, at::kDouble)) /
                        to_tensor(units, {-1}, at::kDouble));
    }
    if (moves()) {
        parts.push_back(gap_weight_ * to_tensor(distances, {-1, points}, at::kDouble));
    }
    return at::cat(parts, 1);
}

Vector Sensors::gaps(const Vector& row) const {
    Vector result = Vector::Zero(count(site_of_));
    for (int point = 0; point < count(result) && moves(); ++point) {
        result[point] = row[measurements_.size() + point] / gap_weight_;
    }
    return result;
}

} // namespace iganet::study
