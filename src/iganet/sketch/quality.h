#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

namespace iganet {

/// A patch costs 1, and this much more for each unit of its mean distortion.
inline constexpr double distortion_cost = 1.5;

/// 0 where the tangents of a patch are at right angles and equally long.
struct Distortion {
    /// Of the square of the logarithm of their ratio. Slender patches do little harm.
    static constexpr double stretch_weight = 0.1;

    /// 1 / sine^2 - 1 and its derivative. Below `least` it goes on as a parabola, so that a fold
    /// has a finite cost, and a way out.
    static std::pair<double, double> of_shear(double sine, double least) {
        const double inverse = 1 / std::max(sine, least);
        const double beyond = std::max(0.0, 1 - sine * inverse);
        return {inverse * inverse * (1 + beyond * (2 + 3 * beyond)) - 1,
                -inverse * inverse * inverse * (2 + 6 * beyond)};
    }
};

} // namespace iganet
