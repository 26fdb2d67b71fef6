#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "iganet/sketch/coons.h"

namespace iganet {

/// A patch costs 1, and this much more for each unit of its mean distortion.
inline constexpr double distortion_cost = 1.5;
/// Of the square of the logarithm of the ratio of the tangents. Slender patches do little harm.
inline constexpr double stretch_weight = 0.1;

/// 1 / sine^2 - 1 and its derivative. Below `least` it goes on as a parabola, so that a fold has a
/// finite cost.
inline std::pair<double, double> shear_of(double sine, double least) {
    const double inverse = 1 / std::max(sine, least);
    const double beyond = std::max(0.0, 1 - sine * inverse);
    return {inverse * inverse * (1 + beyond * (2 + 3 * beyond)) - 1,
            -inverse * inverse * inverse * (2 + 6 * beyond)};
}

/// Of a patch at one point.
struct Tangents {
    Vec u;
    Vec v;

    static Tangents at(const CoonsStencil& stencil, const std::array<Vec, 4>& corners) {
        Tangents result;
        for (int k = 1; k < 4; ++k) {
            result.u += stencil.along_u[k] * (corners[k] - corners[0]);
            result.v += stencil.along_v[k] * (corners[k] - corners[0]);
        }
        return result;
    }
};

/// A measure of how far some tangents are from what they should be.
struct Distortion {
    double value = 0;
    Tangents gradient;
    double sine = 1; ///< of their angle; 1 in a sharp corner of the sketch, which nothing can mend

    /// 0 where they are at right angles and equally long. A ratio of lengths far from that of the
    /// `wanted` ones adds to it, so that no patch is pinched.
    static Distortion of_shape(const CoonsStencil& stencil, const Tangents& tangents,
                               const Tangents& wanted, double least_sine);
    /// From the right angle and the lengths of the `wanted` ones. Unlike that of shape, it leads
    /// out of folds: the Jacobian in its denominator is kept positive, by about `softening`. This
    /// is Garanzha's energy.
    static Distortion of_strain(const CoonsStencil& stencil, const Tangents& tangents,
                                const Tangents& wanted, double softening);
};

} // namespace iganet
