#include "iganet/spline/piecewise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "iganet/base/axes.h"

namespace iganet {

PiecewiseBasis::PiecewiseBasis(const KnotVector& axis, int order)
    : degree(axis.degree()), width((degree + group) / group * group), ends(axis.breakpoints()) {
    const int spans = count(ends) - 1;
    const double extent = axis.high() - axis.low();
    std::vector<double> values(width);
    for (int element = 0; element < spans; ++element) {
        const double length = ends[element + 1] - ends[element];
        const double middle = std::midpoint(ends[element], ends[element + 1]);
        reciprocal.push_back(1 / length);
        first.push_back(axis.first_function(middle));
        double factor = 1;
        for (int power = 0; power <= degree; ++power) {
            axis.evaluate(middle, order + power, values);
            for (const double value : values) {
                polynomials.push_back(factor * value);
            }
            factor *= length / (power + 1);
        }
        const double offset = ends[element] - axis.low() - extent * element / spans;
        uniform = uniform && order < degree && first.back() == element &&
                  std::abs(offset) <= 1e-15 * extent;
    }
    // Few points then lie past the element that their bucket names.
    const int parts = std::clamp(4096, 8 * spans, 64 * spans);
    for (int part = 0; part < parts; ++part) {
        // A little early, as single precision may put a point into the next part.
        const double start = axis.low() + extent * (part - 0.1) / parts;
        const auto after = std::ranges::upper_bound(ends, start) - ends.begin();
        buckets.push_back(std::max(0, static_cast<int>(after) - 1));
    }
}

} // namespace iganet
