#pragma once

#include "iganet/study/search.h"

namespace iganet::study {

/// Infinite for a point without an answer.
double sum_of_squares(const Vector& values);

struct LeastSquaresOptions {
    Differences differences;
    double damping;       ///< at first, as a share of the largest curvature
    double smallest_step; ///< a descent ends after one
    int max_steps;
};

/// Lowers the sum of the squared values within the cube, by Levenberg and Marquardt's method and
/// from all starts in one batch. Returns the distinct minima, the lowest first.
std::vector<LocalModel> least_squares(const Response& response, const Rows& starts,
                                      const LeastSquaresOptions& options);

} // namespace iganet::study
