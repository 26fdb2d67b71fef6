#include "iganet/study/least_squares.h"

#include <algorithm>
#include <cmath>

namespace iganet::study {
namespace {

/// Keeps the rounding of the slopes from steering along a direction that changes nothing.
constexpr double min_damping = 1e-13;

/// Where the damped Gauss-Newton step leads. An unknown that would leave the cube stays on its
/// side, and the others make up for that.
Vector stepped(const LocalModel& local, double damping) {
    const int size = count(local.at);
    Rows normal;
    double curvature = 0;
    for (int i = 0; i < size; ++i) {
        normal.push_back(times(local.slopes, local.slopes[i]));
        curvature = std::max(curvature, normal[i][i]);
    }
    const Vector gradient = times(local.slopes, local.values);
    std::vector<bool> held(size);
    for (int i = 0; i < size; ++i) {
        normal[i][i] += damping * curvature;
        held[i] = gradient[i] > 0 ? local.at[i] == 0 : local.at[i] == 1;
    }
    for (Vector point = local.at;;) {
        Rows matrix = normal;
        Vector slope = plus(gradient, 1, times(normal, plus(point, -1, local.at)));
        for (int i = 0; i < size; ++i) {
            for (int j = 0; j < size && held[i]; ++j) {
                matrix[i][j] = matrix[j][i] = slope[i] = 0;
            }
        }
        const Vector retreat = solve_positive(std::move(matrix), std::move(slope));
        int blocked = -1;
        double share = 1;
        for (int i = 0; i < size; ++i) {
            const double room = retreat[i] > 0 ? point[i] : 1 - point[i];
            if (std::abs(retreat[i]) * share > room) {
                blocked = i;
                share = room / std::abs(retreat[i]);
            }
        }
        for (int i = 0; i < size; ++i) {
            point[i] = std::clamp(point[i] - share * retreat[i], 0.0, 1.0);
        }
        if (blocked < 0) {
            return point;
        }
        point[blocked] = std::round(point[blocked]);
        held[blocked] = true;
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
        done = apart(better ? stepped(local, min_damping) : trial.at, local.at) < smallest_step ||
               std::abs(reached - cost) <= 1e-9 * cost;
        damping = better ? std::max(damping / 8, min_damping) : std::max(6 * damping, 1e-7);
        if (better) {
            local = std::move(trial);
            cost = reached;
        }
    }
};

} // namespace

double sum_of_squares(const Vector& values) {
    return all_finite(values) ? inner(values, values) : HUGE_VAL;
}

std::vector<LocalModel> least_squares(const Response& response, const Rows& starts,
                                      const LeastSquaresOptions& options) {
    std::vector<Iterate> iterates;
    for (LocalModel& local : linearise(response, starts, options.differences)) {
        iterates.push_back({std::move(local), options.damping});
    }
    for (int step = 0;; ++step) {
        Rows points;
        Vector costs;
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
