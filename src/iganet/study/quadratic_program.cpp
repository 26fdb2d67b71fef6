#include "iganet/study/quadratic_program.h"

#include <Eigen/Cholesky>

namespace iganet::study {
namespace {

constexpr int max_interior_steps = 100;
/// The mean product of slack and multiplier at which the solution is found.
constexpr double final_gap = 1e-11;
/// A step goes at most this share of the way to the boundary.
constexpr double boundary_fraction = 0.99;
/// The centring parameter is the bold one after a step of more than this length.
constexpr double long_step = 0.7;
constexpr double bold_centring = 0.05;
constexpr double cautious_centring = 0.3;

/// The share of `change`, at most all, that keeps `values` positive.
double step_length(const Vector& values, const Vector& change) {
    return std::min(1.0, (change.array() < 0)
                             .select(-boundary_fraction * values.array() / change.array(), 1.0)
                             .minCoeff());
}

} // namespace

QuadraticProgram::Solution QuadraticProgram::solve(Vector start) const {
    Vector slacks = limits - rows * start;
    Solution found{std::move(start),
                   Vector::Constant(rows.rows(), std::max(1.0, max_norm(gradient)))};
    auto& [z, multipliers] = found;
    double length = 0;
    for (int step = 0; step < max_interior_steps; ++step) {
        const double gap = slacks.cwiseProduct(multipliers).mean();
        if (gap < final_gap) {
            break;
        }
        const Vector aims =
            gap * (length > long_step ? bold_centring : cautious_centring) * slacks.cwiseInverse();
        const Vector weights = multipliers.cwiseQuotient(slacks);
        const Matrix normal = hessian + rows.transpose() * weights.asDiagonal() * rows;
        const Vector slope = gradient + hessian * z + rows.transpose() * aims;
        const Vector retreat = normal.ldlt().solve(slope);
        const Vector slack_change = rows * retreat;
        const Vector multiplier_change = aims - weights.cwiseProduct(slack_change) - multipliers;
        if (!multiplier_change.allFinite()) {
            break;
        }
        length = std::min(step_length(slacks, slack_change),
                          step_length(multipliers, multiplier_change));
        z -= length * retreat;
        slacks += length * slack_change;
        multipliers += length * multiplier_change;
    }
    return found;
}

} // namespace iganet::study
