#include "iganet/geometry/description.h"

#include <fmt/ranges.h>

#include "iganet/base/text.h"
#include "iganet/geometry/patch_samples.h"

namespace iganet {
namespace {

/// The minimum of the scaled Jacobian.
struct WorstJacobian {
    double value = HUGE_VAL;
    Point place{};
    bool mirrored = false;
};

Grid fine_samples(const TensorBasis& basis) {
    Grid grid;
    for (const KnotVector& axis : basis) {
        grid.push_back(
            element_samples(axis, parts_of(count(basis) == 3 ? 16 : 64, axis.elements())));
    }
    return grid;
}

WorstJacobian worst_jacobian(const Geometry& geometry, int patch,
                             const std::vector<double>& parameters) {
    const Chart chart(geometry, patch);
    const Program program({chart.determinant(), chart.scaled_determinant()});
    const Probe::Family family(geometry, patch);
    const Probe probe(family, parameters);
    const Grid grid = fine_samples(family.basis);
    std::vector<double> values;
    double volume = 0;
    for (std::int64_t i = 0; i < size_of(grid); ++i) {
        // On a collapsed side it has only a limit.
        Point at = point_of(grid, i);
        for (int axis = 0; axis < geometry.axes(); ++axis) {
            const KnotVector& knots = family.basis[axis];
            at[axis] = std::lerp(at[axis], std::midpoint(knots.low(), knots.high()), 1e-6);
        }
        const std::vector<double> found = probe.evaluate(program, at);
        volume += std::isfinite(found[0]) ? found[0] : 0;
        values.push_back(std::isfinite(found[1]) ? found[1] : 0);
    }
    const auto worst =
        volume < 0 ? std::ranges::max_element(values) : std::ranges::min_element(values);
    return {
        volume < 0 ? -*worst : *worst,
        to_point(probe.evaluate(Program(chart.position()), point_of(grid, worst - values.begin()))),
        volume < 0};
}

std::string describe_side(const Geometry& geometry, const GeometrySamples& samples,
                          const Side& side) {
    const PatchSamples& patch_samples = samples[side];
    const Grid grid = restricted(fine_samples(patch_samples.basis()), patch_samples.basis(), side);
    Box box;
    for (std::int64_t i = 0; i < size_of(grid); ++i) {
        box.add(patch_samples.image(point_of(grid, i)));
    }
    std::vector<std::string> names;
    for (const auto& [name, sides] : geometry.boundaries) {
        if (std::ranges::count(sides, side) > 0) {
            names.push_back(fmt::format("\"{}\"", name));
        }
    }
    return fmt::format("  {:<8}  {} to {}{}{}\n", geometry.name_of(side), samples.format(box.low),
                       samples.format(box.high), names.empty() ? "" : "  in ", join(names));
}

std::string describe_patch(const Patch& patch, const WorstJacobian& jacobian) {
    std::vector<int> degrees;
    for (const KnotVector& axis : patch.basis) {
        degrees.push_back(axis.degree());
    }
    return fmt::format("  {:<8}  {} of degree {}, {} points, worst Jacobian {:.3f}{}\n",
                       patch.number, patch.is_rational() ? "NURBS" : "B-spline",
                       fmt::join(degrees, " x "), fmt::join(shape_of(patch.basis), " x "),
                       jacobian.value, jacobian.mirrored ? ", mirrored" : "");
}

} // namespace

std::string describe(const Geometry& geometry, const std::vector<double>& parameters) {
    const GeometrySamples samples(geometry, parameters);
    const std::vector<Side> outer = geometry.outer_sides();
    const int patches = count(geometry.patches);
    std::string text = fmt::format(
        "geometry  {} {}{} in {}D, {}, {}\npatches\n", patches, patches == 1 ? "patch" : "patches",
        geometry.is_embedded() ? (geometry.axes() == 1 ? " of a curve" : " of a surface") : "",
        geometry.dimension(), counted(count(geometry.interfaces), "interface"),
        counted(count(outer), "outer side"));
    std::vector<WorstJacobian> jacobians;
    for (int patch = 0; patch < patches; ++patch) {
        jacobians.push_back(worst_jacobian(geometry, patch, parameters));
        text += describe_patch(geometry.patches[patch], jacobians.back());
    }
    text += geometry.interfaces.empty() ? "" : "interfaces\n";
    for (const Interface& interface : geometry.interfaces) {
        text += fmt::format("  {:<8}  {}\n", geometry.name_of(interface.first),
                            geometry.name_of(interface.second));
    }
    text += outer.empty() ? "" : "outer sides, with their bounding boxes\n";
    for (const Side& side : outer) {
        text += describe_side(geometry, samples, side);
    }
    std::string collapsed;
    for (const Side& side : geometry.all_sides()) {
        collapsed += geometry.is_collapsed(side) ? describe_side(geometry, samples, side) : "";
    }
    text += collapsed.empty() ? "" : "collapsed sides\n" + collapsed;
    const auto worst = std::ranges::min_element(jacobians, {}, &WorstJacobian::value);
    return text + fmt::format("worst Jacobian  {:.3f} in {} at {}; 1 is a right angle, 0 singular, "
                              "and below 0 folded",
                              worst->value,
                              geometry.name_of(static_cast<int>(worst - jacobians.begin())),
                              samples.format(worst->place));
}

} // namespace iganet
