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

Grid fine_samples(const Geometry& geometry, int patch) {
    Grid grid;
    for (const KnotVector& axis : geometry.patches[patch].basis) {
        const int samples = geometry.samples_per_axis(geometry.axes() == 3 ? 16 : 64, 2);
        grid.push_back(element_samples(axis, parts_of(samples, axis.elements())));
    }
    return grid;
}

/// `determinants` gives the Jacobian's, and then the scaled one.
WorstJacobian worst_jacobian(const Geometry& geometry, int patch, const Program& determinants,
                             const GeometrySamples& samples,
                             const std::vector<double>& parameters) {
    const Probe::Family family(geometry, patch);
    const Grid grid = fine_samples(geometry, patch);

    // On a collapsed side it has only a limit.
    Grid inner = grid;
    for (int axis = 0; axis < geometry.axes(); ++axis) {
        const KnotVector& knots = family.basis[axis];
        for (double& at : inner[axis].points) {
            at = std::lerp(at, std::midpoint(knots.low(), knots.high()), 1e-6);
        }
    }
    std::vector<std::vector<double>> found =
        Probe(family, parameters).evaluate_on(determinants, inner);
    for (std::vector<double>& values : found) {
        std::ranges::replace_if(values, [](double value) { return !std::isfinite(value); }, 0);
    }
    const bool mirrored = std::accumulate(found[0].begin(), found[0].end(), 0.0) < 0;
    const std::vector<double>& values = found[1];
    const auto worst =
        mirrored ? std::ranges::max_element(values) : std::ranges::min_element(values);
    return {mirrored ? -*worst : *worst,
            samples[patch].image(point_of(grid, worst - values.begin())), mirrored};
}

/// The boundaries that hold each side, in quotes.
using SideNames = std::map<Side, std::vector<std::string>>;

std::string describe_side(const Geometry& geometry, const GeometrySamples& samples,
                          const Side& side, SideNames& names) {
    Box box;
    for (const Point& point : samples[side].images(
             restricted(fine_samples(geometry, side.patch), samples[side].basis(), side))) {
        box.add(point);
    }
    return fmt::format("  {:<8}  {} to {}{}{}\n", geometry.name_of(side), samples.format(box.low),
                       samples.format(box.high), names[side].empty() ? "" : "  in ",
                       join(names[side]));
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
    SideNames names;
    for (const auto& [name, sides] : geometry.boundaries) {
        for (const Side& side : std::set(sides.begin(), sides.end())) {
            names[side].push_back(fmt::format("\"{}\"", name));
        }
    }
    ByChart<Program> determinants(geometry, [](const Chart& chart) {
        return Program({chart.determinant(), chart.scaled_determinant()});
    });
    std::vector<WorstJacobian> jacobians;
    for (int patch = 0; patch < patches; ++patch) {
        jacobians.push_back(
            worst_jacobian(geometry, patch, determinants(patch), samples, parameters));
        text += describe_patch(geometry.patches[patch], jacobians.back());
    }
    text += geometry.interfaces.empty() ? "" : "interfaces\n";
    for (const Interface& interface : geometry.interfaces) {
        text += fmt::format("  {:<8}  {}\n", geometry.name_of(interface.first),
                            geometry.name_of(interface.second));
    }
    text += outer.empty() ? "" : "outer sides, with their bounding boxes\n";
    for (const Side& side : outer) {
        text += describe_side(geometry, samples, side, names);
    }
    std::string collapsed;
    for (const Side& side : geometry.all_sides()) {
        collapsed +=
            geometry.is_collapsed(side) ? describe_side(geometry, samples, side, names) : "";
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
