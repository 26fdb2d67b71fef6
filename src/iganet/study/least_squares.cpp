#include "iganet/study/least_squares.h"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

namespace iganet::study {
namespace {

/// Keeps the rounding of the Jacobian from steering along a direction that changes nothing.
constexpr double min_damping = 1e-13;
/// A step that succeeds divides the damping by the first. One that fails multiplies it by the
/// second, and leaves at least the third.
constexpr double damping_decrease = 8;
constexpr double damping_increase = 6;
constexpr double min_damping_after_failure = 1e-7;
/// A relative change of the cost that ends a descent.
constexpr double cost_tolerance = 1e-9;

/// Where the damped Gauss-Newton step leads, by an active-set method: an unknown that would leave
/// the cube stays on its side, and the others make up for that.
Vector stepped(const LocalModel& local, double damping) {
    const int size = count(local.at);
    Matrix normal = local.jacobian.transpose() * local.jacobian;
    normal.diagonal().array() += damping * normal.diagonal().maxCoeff();
    const Vector gradient = local.jacobian.transpose() * local.values;
    Vector is_free(size);
    for (int i = 0; i < size; ++i) {
        is_free[i] = local.at[i] == (gradient[i] > 0 ? 0 : 1) ? 0 : 1;
    }
    for (Vector point = local.at;;) {
        // The factorisation leaves the unknown of a zero row at zero.
        const Matrix reduced = is_free.asDiagonal() * normal * is_free.asDiagonal();
        const Vector slope = (gradient + normal * (point - local.at)).cwiseProduct(is_free);
        const Vector retreat = reduced.ldlt().solve(slope);
        int blocked = -1;
        double share = 1;
        for (int i = 0; i < size; ++i) {
            const double room = retreat[i] > 0 ? point[i] : 1 - point[i];
            if (std::abs(retreat[i]) * share > room) {
                blocked = i;
                share = room / std::abs(retreat[i]);
            }
        }
        point = (point - share * retreat).cwiseMax(0.0).cwiseMin(1.0);
        if (blocked < 0) {
            return point;
        }
        point[blocked] = std::round(point[blocked]);
        is_free[blocked] = 0;
    }
}

struct Iterate {
    LocalModel local;
    double damping;
    double cost = sum_of_squares(local.values);
    bool done = !std::isfinite(cost);

    void consider(LocalModel trial, double smallest_step) {
        const double reached = sum_of_squares(trial.values);
        const bool better = reached < cost;
        // Damping alone can make a step short, and so proves nothing if the step succeeds.
        done = max_norm((better ? stepped(local, min_damping) : trial.at) - local.at) <
                   smallest_step ||
               std::abs(reached - cost) <= cost_tolerance * cost;
        damping = better ? std::max(damping / damping_decrease, min_damping)
                         : std::max(damping_increase * damping, min_damping_after_failure);
        if (better) {
            local = std::move(trial);
            cost = reached;
        }
    }
};

} // namespace

double sum_of_squares(const Vector& values) {
    return values.allFinite() ? values.squaredNorm() : HUGE_VAL;
}

std::vector<LocalModel> least_squares(const Response& response, const Rows& starts,
                                      const LeastSquaresOptions& options) {
    std::vector<Iterate> iterates;
    for (LocalModel& local : linearise(response, starts, options.differences)) {
        iterates.push_back({std::move(local), options.damping});
    }
    for (int step = 0;; ++step) {
        Rows points;
        std::vector<double> costs;
        for (const Iterate& iterate : iterates) {
            points.push_back(iterate.local.at);
            costs.push_back(iterate.cost);
        }
        std::vector<Iterate> distinct;
        Rows trials;
        for (const int i : best_apart(points, costs, same_minimum, count(points))) {
            if (const Iterate& iterate = distinct.emplace_back(std::move(iterates[i]));
                !iterate.done) {
                trials.push_back(stepped(iterate.local, iterate.damping));
            }
        }
        iterates = std::move(distinct);
        if (trials.empty() || step == options.max_steps) {
            break;
        }
        std::vector<LocalModel> tried = linearise(response, trials, options.differences);
        auto next = tried.begin();
        for (Iterate& iterate : iterates) {
            if (!iterate.done) {
                iterate.consider(std::move(*next++), options.smallest_step);
            }
        }
    }
    std::vector<LocalModel> minima;
    for (Iterate& iterate : iterates) {
        minima.push_back(std::move(iterate.local));
    }
    return minima;
}

} // namespace iganet::study
