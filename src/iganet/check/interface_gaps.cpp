#include "iganet/check/interface_gaps.h"

#include <fmt/ranges.h>

#include "iganet/base/error.h"

namespace iganet {
namespace {

/// Joined points may be this far apart, relative to the diagonal of the domain's bounding box.
constexpr double max_interface_gap = 2e-4;

/// The interfaces are counted first, and then the collapses.
std::string describe_joint(const Geometry& geometry, std::int64_t number) {
    if (number >= count(geometry.interfaces)) {
        const Side& side = geometry.collapses[number - count(geometry.interfaces)].sides.front();
        return fmt::format("side {} of {} collapses", side.name(), geometry.name_of(side.patch));
    }
    const Interface& interface = geometry.interfaces[number];
    return fmt::format("side {} of {} and side {} of {} are joined", interface.first.name(),
                       geometry.name_of(interface.first.patch), interface.second.name(),
                       geometry.name_of(interface.second.patch));
}

} // namespace

InterfaceGapCheck::InterfaceGapCheck(Discretisation discretisation)
    : discretisation_(std::move(discretisation)) {
    const Geometry& geometry = discretisation_.problem().geometry;
    if (geometry.interfaces.empty() && geometry.collapses.empty()) {
        return;
    }
    std::vector<std::vector<int>> shapes;
    for (int patch = 0; patch < count(geometry.patches); ++patch) {
        shapes.push_back(shape_of(discretisation_.space().mesh_in_space(patch)));
    }
    positions_ =
        discretisation_.positions(discretisation_.problem().interior(), [&](const Region& region) {
            return greville_grid(discretisation_.space().mesh_in_space(region.patch));
        });
    const std::vector<std::int64_t> starts = starts_of(shapes);
    std::vector<std::int64_t> first;
    std::vector<std::int64_t> second;
    for (const Interface& interface : geometry.interfaces) {
        const int own = interface.first.patch;
        const int other = interface.second.patch;
        for (const auto& [here, there] : matching_entries(interface, shapes[own], shapes[other])) {
            first.push_back(starts[own] + here);
            second.push_back(starts[other] + there);
        }
        ends_.push_back(std::ssize(first));
    }
    for (const Collapse& collapse : geometry.collapses) {
        const Side& side = collapse.sides.front();
        const std::vector<int>& shape = shapes[side.patch];
        for (const std::int64_t start : line_starts(collapse, shape)) {
            for (int i = 1; i < shape[collapse.axis]; ++i) {
                first.push_back(starts[side.patch] + start);
                second.push_back(first.back() + i * stride_of(shape, collapse.axis));
            }
        }
        ends_.push_back(std::ssize(first));
    }
    first_ = {first, discretisation_.backend().device()};
    second_ = {second, discretisation_.backend().device()};
}

void InterfaceGapCheck::check(const Batch& batch) const {
    if (positions_.empty()) {
        return;
    }
    const at::Tensor x = positions_(batch);
    const at::Tensor gaps = (first_.take(x.flatten(0, 1)) - second_.take(x.flatten(0, 1)))
                                .unflatten(0, {batch.size(), -1})
                                .norm(2, 1);
    const at::Tensor sizes = (x.amax(2) - x.amin(2)).norm(2, 1);
    if (const auto row = first_row(gaps.amax(1) > max_interface_gap * sizes)) {
        const auto pair = gaps[*row].argmax().item<std::int64_t>();
        const Problem& problem = discretisation_.problem();
        throw InputError(fmt::format(
            "geometry: {}{}, but a gap of {:.3g} opens there at ({:.6g}){}",
            describe_joint(problem.geometry, std::ranges::upper_bound(ends_, pair) - ends_.begin()),
            problem.geometry.has_parameters() ? " in the middle of the ranges" : "",
            gaps[*row][pair].item<double>(),
            fmt::join(to_vector(first_.take(x[*row]).select(1, pair)), ", "),
            for_case(problem.parameters, to_vector(batch.parameters[*row]))));
    }
}

} // namespace iganet
