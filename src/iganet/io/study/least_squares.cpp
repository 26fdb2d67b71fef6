#include "iganet/io/study/least_squares.h"

#include <algorithm>
#include <cmath>

namespace iganet::study {
namespace {

/// Keeps the rounding of the slopes from steering along a direction that changes nothing.
constexpr double least_damping = 1e-13;

/// Where the damped Gauss-Newton step leads. An unknown that would leave the cube stays on its
/// side, and the others make up for that.
Vector stepped(const Local& local, double damping) {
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

struct Walker {
    Local local;
    double damping;
    double cost = sum_of_squares(local.values);
    bool done = !std::isfinite(cost);

    void consider(Local trial, double smallest_step) {
        const double reached = sum_of_squares(trial.values);
        const bool better = reached < cost;
        // Damping alone can make a step short, and so proves nothing if the step succeeds.
        done = apart(better ? stepped(local, least_damping) : trial.at, local.at) < smallest_step ||
               std::abs(reached - cost) <= 1e-9 * cost;
        damping = better ? std::max(damping / 8, least_damping) : std::max(6 * damping, 1e-7);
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

std::vector<Local> least_squares(const Response& response, const Rows& starts,
                                 const Descent& descent) {
    std::vector<Walker> walkers;
    for (Local& local : linearise(response, starts, descent.differences)) {
        walkers.push_back({std::move(local), descent.damping});
    }
    for (int step = 0;; ++step) {
        Rows points;
        Vector costs;
        for (const Walker& walker : walkers) {
            points.push_back(walker.local.at);
            costs.push_back(walker.cost);
        }
        std::vector<Walker> distinct;
        Rows trials;
        for (const int i : best_apart(points, costs, same_minimum, count(points))) {
            if (const Walker& walker = distinct.emplace_back(std::move(walkers[i])); !walker.done) {
                trials.push_back(stepped(walker.local, walker.damping));
            }
        }
        walkers = std::move(distinct);
        if (trials.empty() || step == descent.most_steps) {
            break;
        }
        std::vector<Local> tried = linearise(response, trials, descent.differences);
        auto next = tried.begin();
        for (Walker& walker : walkers) {
            if (!walker.done) {
                walker.consider(std::move(*next++), descent.smallest_step);
            }
        }
    }
    std::vector<Local> minima;
    for (Walker& walker : walkers) {
        minima.push_back(std::move(walker.local));
    }
    return minima;
}

} // namespace iganet::study
