#include "iganet/sketch/minimise.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

namespace iganet {
namespace {

using Numbers = std::vector<double>;

constexpr std::size_t remembered = 8;
constexpr double longest_step = 0.3;
constexpr int most_halvings = 20;
constexpr double least_gain = 1e-4;
constexpr int slow_steps = 4;

struct Secant {
    Numbers step;
    Numbers rise; ///< of the gradient
    double curvature = 0;
};

double inner(const Numbers& a, const Numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_scaled(Numbers& sum, double factor, const Numbers& term) {
    for (std::size_t i = 0; i < sum.size(); ++i) {
        sum[i] += factor * term[i];
    }
}

/// The two-loop recursion. The latest secant comes first.
Numbers newton_direction(const std::deque<Secant>& history, Numbers gradient) {
    Numbers shares;
    for (const Secant& secant : history) {
        shares.push_back(inner(secant.step, gradient) / secant.curvature);
        add_scaled(gradient, -shares.back(), secant.rise);
    }
    Numbers direction(gradient.size());
    add_scaled(direction,
               history.empty() ? 1 : history[0].curvature / inner(history[0].rise, history[0].rise),
               gradient);
    for (std::size_t i = history.size(); i-- > 0;) {
        const Secant& secant = history[i];
        add_scaled(direction, shares[i] - inner(secant.rise, direction) / secant.curvature,
                   secant.step);
    }
    return direction;
}

} // namespace

void minimise(const Objective& objective, std::vector<double>& point, int steps) {
    Numbers gradient(point.size());
    double value = objective(point, gradient);
    std::deque<Secant> history;
    for (int step = 0, slow = 0; step < steps && slow < slow_steps && inner(gradient, gradient) > 0;
         ++step) {
        const Numbers direction = newton_direction(history, gradient);
        const double slope = inner(direction, gradient);
        double length =
            std::min(1.0, longest_step / std::abs(std::ranges::max(
                                             direction, {}, [](double x) { return std::abs(x); })));
        Numbers trial;
        Numbers next(point.size());
        double reached = NAN;
        for (int halving = 0; !(reached <= value - 1e-4 * length * slope); ++halving) {
            if (halving == most_halvings) {
                return;
            }
            length /= halving > 0 ? 2 : 1;
            trial = point;
            add_scaled(trial, -length, direction);
            reached = objective(trial, next);
        }
        Secant secant{trial, next};
        add_scaled(secant.step, -1, point);
        add_scaled(secant.rise, -1, gradient);
        secant.curvature = inner(secant.step, secant.rise);
        if (secant.curvature > 0) {
            history.push_front(std::move(secant));
            history.resize(std::min(history.size(), remembered));
        }
        slow = value - reached < least_gain * value ? slow + 1 : 0;
        value = reached;
        point = std::move(trial);
        gradient = std::move(next);
    }
}

} // namespace iganet
