#pragma once

#include "iganet/study/measurements.h"
#include "iganet/study/search.h"

namespace iganet::study {

/// What the measurements say of the unknowns near a best fit, in shares of their ranges.
struct Uncertainty {
    struct Unknown {
        /// The truth is within twice this in 95% of draws of the noise. It is infinite if the
        /// measurements are blind to the unknown, and NaN if their noise cannot be told.
        double error = 0;
        /// Where it is infinite: the unknowns that can make up for a change of this one, if any.
        std::vector<int> confounded;
    };

    std::vector<Unknown> unknowns;
    /// The measurements, less the combinations of unknowns that they determine.
    int freedom = 0;
    /// By how much the sum of squares of another fit may be greater, and that fit as credible.
    double leeway = 0;
    /// The misfit over what the table's deviations allow, if that is beyond chance.
    std::optional<double> surplus;
};

/// `fit` has the values of Sensors, and slopes from differences of `step` with this relative
/// `noise`.
Uncertainty assess(const LocalModel& fit, const Measurements& measurements, double noise,
                   double step);

} // namespace iganet::study
