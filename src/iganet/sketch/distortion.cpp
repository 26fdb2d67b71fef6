#include "iganet/sketch/distortion.h"

namespace iganet {
namespace {

/// Without a cost for the change of area, a fold would shrink to a point.
constexpr double area_weight = 0.05;
constexpr double pinch_weight = 0.1;

bool is_sharp_corner(const CoonsStencil& stencil, const Tangents& tangents) {
    const double along = stencil.given * dot(tangents.u, tangents.v);
    const double across = cross(tangents.u, tangents.v);
    return along > 0 && across > -1e-6 * along && across < 0.6 * along;
}

} // namespace

Distortion Distortion::of_shape(const CoonsStencil& stencil, const Tangents& tangents,
                                const Tangents& wanted, double least_sine) {
    const auto& [u, v] = tangents;
    const double u_inverse = 1 / dot(u, u);
    const double v_inverse = 1 / dot(v, v);
    const double scale = std::sqrt(u_inverse * v_inverse);
    const double stretch = stencil.is_on_hole ? 0 : std::log(dot(v, v) * u_inverse) / 2;
    const double pinch =
        scale * dot(v, v) * std::sqrt(dot(wanted.u, wanted.u) / dot(wanted.v, wanted.v));
    Distortion result{stretch_weight * stretch * stretch + pinch_weight * (pinch + 1 / pinch - 2)};
    // In the logarithm of v / u.
    Vec slope{2 * stretch_weight * stretch + pinch_weight * (pinch - 1 / pinch), 0};
    if (!is_sharp_corner(stencil, tangents)) {
        result.sine = std::isfinite(scale) ? scale * cross(u, v) : -1;
        const auto [shear, shear_slope] = shear_of(result.sine, least_sine);
        result.value += shear;
        slope.y = shear_slope * scale * dot(u, v);
    }
    result.gradient = {-u_inverse * (slope * u), v_inverse * (slope * v)};
    return result;
}

Distortion Distortion::of_strain(const CoonsStencil& stencil, const Tangents& tangents,
                                 const Tangents& wanted, double softening) {
    if (is_sharp_corner(stencil, wanted)) {
        return {};
    }
    const auto& [u, v] = tangents;
    const double u_unit = 1 / dot(wanted.u, wanted.u);
    const double v_unit = 1 / dot(wanted.v, wanted.v);
    const double area_unit = std::sqrt(u_unit * v_unit);
    const double area = area_unit * cross(u, v);
    const double root = std::sqrt(area * area + softening * softening);
    const double inverse =
        area > 0 ? 2 / (root + area) : 2 * (root - area) / (softening * softening);
    const double value =
        inverse * (u_unit * dot(u, u) + v_unit * dot(v, v) + area_weight * (area * area + 1));
    const double by_area = area_unit * (2 * area_weight * area * inverse - value / root);
    return {value,
            {2 * inverse * u_unit * u - by_area * v.left(),
             2 * inverse * v_unit * v + by_area * u.left()},
            area / root};
}

} // namespace iganet
