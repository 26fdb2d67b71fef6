#pragma once

#include "iganet/study/search.h"

/// Here the first value of a response is to be least, and no other may be positive.
namespace iganet::study {

/// By how much the values after the first exceed `slack`, in sum.
double excess(const Vector& values, double slack = 0);

/// The lesser excess wins, and then the lesser objective. A point without an answer loses.
bool is_better(const Vector& values, const Vector& others, double slack);

struct TrustRegion {
    Differences differences;
    double radius;        ///< at first
    double smallest_step; ///< the descent ends before one
    double slack;         ///< the excess of a value that still passes
    int max_steps;
};

struct Optimum {
    LocalModel local; ///< the best point that was seen
    bool converged = false;
};

/// Trust-region SQP within the cube, on a bundle: the model of each value is the greatest of its
/// tangents at the last few points, so it holds at the kinks of a maximum too.
Optimum minimise(const Response& response, const Vector& start, const TrustRegion& region);

} // namespace iganet::study
