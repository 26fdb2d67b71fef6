#pragma once

#include "iganet/study/vectors.h"

namespace iganet::study {

/// The z with the least z^T hessian z / 2 + gradient^T z among those with rows z <= limits.
struct QuadraticProgram {
    struct Solution {
        Vector z;
        Vector multipliers; ///< [row]
    };

    Matrix hessian;
    Vector gradient;
    Matrix rows;
    Vector limits;

    /// By a primal-dual interior point method, from a `start` that is strictly feasible.
    [[nodiscard]] Solution solve(Vector start) const;
};

} // namespace iganet::study
