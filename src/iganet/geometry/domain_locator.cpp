#include "iganet/geometry/domain_locator.h"

#include <algorithm>

#include "iganet/geometry/connectivity.h"

namespace iganet {
namespace {

/// A box grows by this share of its diagonal, which covers what a Locator counts as inside.
constexpr double box_margin = 2e-4;

constexpr std::size_t max_kept_locators = 1024;

/// Without a map, the control points enclose a patch.
Box box_of_net(const Probe& probe, std::int64_t functions, int dimension) {
    const std::vector<double>& net = probe.homogeneous_points();
    const bool is_rational = std::ssize(net) > dimension * functions;
    Box box;
    for (std::int64_t i = 0; i < functions; ++i) {
        Point point{};
        for (int k = 0; k < dimension; ++k) {
            point[k] = net[k * functions + i] / (is_rational ? net[dimension * functions + i] : 1);
        }
        box.add(point);
    }
    return box;
}

/// With a map, it may bulge between its samples by half of a cell.
Box box_of_samples(const Probe& probe, const Locator::Family& family) {
    const std::vector<Point> images = probe.points(family.maps->position, family.corners);
    const std::vector<int> shape = shape_of(family.corners);
    Box box;
    Point cell{};
    for (int axis = 0; axis < count(shape); ++axis) {
        const std::int64_t stride = stride_of(shape, axis);
        Point longest{};
        for (std::int64_t i = 0; i < std::ssize(images); ++i) {
            for (int k = 0; k < max_axes && i / stride % shape[axis] > 0; ++k) {
                longest[k] = std::fmax(longest[k], std::abs(images[i][k] - images[i - stride][k]));
            }
        }
        cell = moved(cell, 1, longest);
    }
    std::ranges::for_each(images, [&](const Point& image) { box.add(image); });
    return {moved(box.low, -0.5, cell), moved(box.high, 0.5, cell)};
}

std::vector<Box> boxes_of(const DomainLocator::Family& family,
                          const std::vector<double>& parameters) {
    constexpr Point ones{1, 1, 1, 1};
    if (family.patches.size() == 1) {
        return {{moved({}, -HUGE_VAL, ones), moved({}, HUGE_VAL, ones)}};
    }
    std::vector<Box> boxes;
    for (const Locator::Family& patch : family.patches) {
        const Probe probe(patch.probes, parameters);
        const Box box = family.is_mapped
                            ? box_of_samples(probe, patch)
                            : box_of_net(probe, size_of(patch.probes.basis), family.dimension);
        const double margin = box_margin * box.diagonal();
        boxes.push_back({moved(box.low, -margin, ones), moved(box.high, margin, ones)});
    }
    return boxes;
}

} // namespace

DomainLocator::Family::Family(const Geometry& geometry,
                              const std::function<const TensorBasis&(int)>& mesh)
    : dimension(geometry.dimension()), is_mapped(!geometry.map.empty()) {
    ByChart<std::shared_ptr<const Locator::Maps>> maps(geometry, Locator::maps_of);
    for (int patch = 0; patch < count(geometry.patches); ++patch) {
        patches.emplace_back(geometry, patch, mesh(patch), maps(patch));
    }
}

DomainLocator::DomainLocator(const Family& family, std::vector<double> parameters)
    : family_(&family), parameters_(std::move(parameters)), boxes_(boxes_of(family, parameters_)) {}

const Locator& DomainLocator::locator(int patch) const {
    if (locators_.size() == max_kept_locators && !locators_.contains(patch)) {
        locators_.clear();
    }
    return locators_.try_emplace(patch, family_->patches[patch], parameters_).first->second;
}

std::vector<DomainLocator::Location> DomainLocator::locate(std::span<const double> target) const {
    std::vector<Location> found;
    for (const int patch : boxes_.around(to_point(target), 0)) {
        if (const auto place = locator(patch).locate(target)) {
            found.push_back({*place, patch});
        }
    }
    return found;
}

std::vector<DomainLocator::Location> DomainLocator::near(const Point& point, double reach,
                                                         int skipped) const {
    std::vector<Location> found;
    for (const int patch : boxes_.around(point, reach)) {
        if (const auto place =
                patch == skipped ? std::nullopt : locator(patch).nearest(point, reach)) {
            found.push_back({*place, patch});
        }
    }
    return found;
}

std::optional<DomainLocator::Location> DomainLocator::best_of(const std::vector<Location>& found) {
    return found.empty() ? std::nullopt
                         : std::optional(std::ranges::min(found, {}, &Location::gap));
}

} // namespace iganet
