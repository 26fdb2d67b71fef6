#include "iganet/study/constrained.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

namespace iganet::study {
namespace {

/// The weight of an excess in the model: a step meets the bounds if the region allows it.
constexpr double exact_penalty = 1e4;

/// A tangent to one value, about the present point.
struct Cut {
    int value;
    double height;
    Vector slope;
};

struct Proposal {
    Vector point;
    Vector model;       ///< [value]: the greatest of its cuts there
    Vector multipliers; ///< [value]
};

class Minimiser {
public:
    Minimiser(const LocalModel& start, double radius)
        : here_(start), radius_(radius), hessian_(diagonal_matrix(count(start.at), 1)),
          units_(start.values.size(), 1), penalties_(start.values.size(), 1) {
        for (int value = 0; value < count(units_); ++value) {
            const double steepness = largest(tangent(start, value));
            units_[value] =
                steepness > 0 ? std::max(steepness, 1e-6 * std::abs(start.values[value])) : 1;
        }
    }

    [[nodiscard]] const LocalModel& here() const { return here_; }

    void remember(LocalModel local) {
        seen_.push_back(std::move(local));
        if (count(seen_) > 3 * count(here_.at) + 6) {
            seen_.pop_front();
        }
    }

    /// The least of the model within the region.
    [[nodiscard]] Proposal propose() const {
        const int size = count(here_.at);
        const int values = count(units_);
        const std::vector<Cut> cuts = all_cuts();
        // The unknowns are the step and the change of each value's model, over the radius.
        QuadraticProgram program{diagonal_matrix(size + values, 0), Vector(size + values)};
        Vector start(size + values);
        const auto add_limit = [&](int unknown, double sign, double limit) -> Vector& {
            program.limits.push_back(limit);
            Vector& row = program.rows.emplace_back(size + values);
            row[unknown] = sign;
            return row;
        };
        for (const Cut& cut : cuts) {
            const double base = cut.value == 0 ? level(here_, 0) : 0;
            std::ranges::copy(
                cut.slope, add_limit(size + cut.value, -1, (base - cut.height) / radius_).begin());
        }
        for (int i = 0; i < size; ++i) {
            const double up = std::min(1.0, (1 - here_.at[i]) / radius_);
            const double down = std::min(1.0, here_.at[i] / radius_);
            add_limit(i, 1, up);
            add_limit(i, -1, down);
            start[i] = (up - down) / 2;
            for (int j = 0; j < size; ++j) {
                program.hessian[i][j] = radius_ * hessian_[i][j];
            }
        }
        const Vector over = plus(times(program.rows, start), -1, program.limits);
        for (int i = 0; i < count(cuts); ++i) {
            start[size + cuts[i].value] = std::max(start[size + cuts[i].value], over[i]);
        }
        for (int value = 0; value < values; ++value) {
            program.gradient[size + value] = value == 0 ? 1 : exact_penalty;
            start[size + value] += 1;
            if (value > 0) {
                add_limit(size + value, -1, 0);
            }
        }
        return proposal_from(program.solve(std::move(start)), cuts);
    }

    /// Moves to `trial` if that keeps some of what the proposal promised.
    void consider(const Proposal& proposal, const LocalModel& trial) {
        const Vector step = plus(trial.at, -1, here_.at);
        if (!all_finite(trial.values)) {
            radius_ = largest(step) / 2;
            return;
        }
        for (int value = 1; value < count(units_); ++value) {
            const double needed = 2 * proposal.multipliers[value] + 1e-3;
            penalties_[value] = std::max(needed, std::sqrt(needed * penalties_[value]));
        }
        const double before = merit(levels(here_));
        const double promised =
            before - merit(proposal.model) - inner(step, times(hessian_, step)) / 2;
        const double gained = before - merit(levels(trial));
        learn_curvature(proposal, trial, step);
        const bool moves = gained > 0 && gained > 0.01 * promised;
        remember(moves ? std::exchange(here_, trial) : trial);
        if (!moves) {
            radius_ = std::min(radius_, 2 * largest(step)) * (failures_++ % 2 == 0 ? 0.9 : 0.3);
        } else {
            failures_ = 0;
            radius_ =
                gained > 0.5 * promised ? std::clamp(2 * largest(step), radius_, 0.5) : radius_;
        }
    }

private:
    [[nodiscard]] Vector tangent(const LocalModel& local, int value) const {
        Vector slope;
        for (const Vector& slopes : local.slopes) {
            slope.push_back(slopes[value] / units_[value]);
        }
        return slope;
    }

    [[nodiscard]] double level(const LocalModel& local, int value) const {
        return local.values[value] / units_[value];
    }

    [[nodiscard]] Vector levels(const LocalModel& local) const {
        Vector result;
        for (int value = 0; value < count(units_); ++value) {
            result.push_back(level(local, value));
        }
        return result;
    }

    [[nodiscard]] double merit(const Vector& heights) const {
        double sum = heights[0];
        for (int value = 1; value < count(heights); ++value) {
            sum += penalties_[value] * std::max(0.0, heights[value]);
        }
        return sum;
    }

    [[nodiscard]] std::vector<Cut> all_cuts() const {
        std::vector<Cut> cuts;
        for (int value = 0; value < count(units_); ++value) {
            const double top = level(here_, value);
            cuts.push_back({value, top, tangent(here_, value)});
            for (const LocalModel& other : seen_) {
                const Vector way = plus(here_.at, -1, other.at);
                Vector slope = tangent(other, value);
                // Without convexity a tangent from afar may pass above this point, or through it.
                const double drop = std::max(
                    std::abs(top - level(other, value) - inner(slope, way)), 0.1 * inner(way, way));
                cuts.push_back({value, top - drop, std::move(slope)});
            }
        }
        return cuts;
    }

    [[nodiscard]] Proposal proposal_from(const QuadraticProgram::Solution& solution,
                                         const std::vector<Cut>& cuts) const {
        Proposal proposal{here_.at, Vector(units_.size(), -HUGE_VAL), Vector(units_.size())};
        for (int i = 0; i < count(here_.at); ++i) {
            // An interior point never quite reaches a side.
            const double share = here_.at[i] + radius_ * solution.z[i];
            proposal.point[i] =
                std::min(share, 1 - share) < 1e-8 * radius_ ? std::abs(std::round(share)) : share;
        }
        const Vector step = plus(proposal.point, -1, here_.at);
        for (int i = 0; i < count(cuts); ++i) {
            const auto& [value, height, slope] = cuts[i];
            proposal.model[value] = std::max(proposal.model[value], height + inner(slope, step));
            proposal.multipliers[value] += solution.multipliers[i];
        }
        return proposal;
    }

    /// Powell's damped BFGS update, for the Lagrangian.
    void learn_curvature(const Proposal& proposal, const LocalModel& trial, const Vector& step) {
        Vector change(step.size());
        for (int value = 0; value < count(units_); ++value) {
            // The multiplier of a bound that is out of reach says nothing of the optimum.
            const double weight = proposal.multipliers[value];
            change = plus(std::move(change), weight > exact_penalty / 2 ? 1 : weight,
                          plus(tangent(trial, value), -1, tangent(here_, value)));
        }
        const Vector expected = times(hessian_, step);
        const double known = inner(step, expected);
        if (const double seen = inner(step, change); seen < 0.2 * known) {
            change = plus(expected, 0.8 * known / (known - seen), plus(change, -1, expected));
        }
        const double along = inner(step, change);
        if (known > 0 && along * along > 1e-7 * inner(step, step) * inner(change, change)) {
            add_outer(hessian_, -1 / known, expected);
            add_outer(hessian_, 1 / along, change);
        }
    }

    LocalModel here_;
    double radius_;
    Rows hessian_;
    Vector units_;     ///< [value]: its steepness at the start
    Vector penalties_; ///< [value]: the weight of its excess, in judging a step
    std::deque<LocalModel> seen_;
    int failures_ = 0;
};

/// The response at a point. Differences across a kink mix two slopes into one that is neither, so
/// there the point has the slopes of one side, and the other side follows.
std::vector<LocalModel> look_at(const Response& response, const Vector& point,
                                const Differences& differences) {
    std::vector<LocalModel> seen = linearise(response, {point}, differences);
    if (const std::optional<int> axis = seen.front().kink) {
        Rows sides;
        for (const double steps : {3, -3}) {
            double& share = sides.emplace_back(point)[*axis];
            share = std::clamp(share + steps * differences.step, 0.0, 1.0);
        }
        for (LocalModel& side : linearise(response, sides, differences)) {
            // Near a smooth minimum, slopes change as quickly on both sides.
            if (all_finite(side.values) && !side.kink) {
                seen.front().slopes = side.slopes;
                seen.push_back(std::move(side));
            }
        }
    }
    return seen;
}

} // namespace

double excess(const Vector& values, double slack) {
    double sum = 0;
    for (int value = 1; value < count(values); ++value) {
        sum += std::max(0.0, values[value] - slack);
    }
    return sum;
}

bool is_better(const Vector& values, const Vector& others, double slack) {
    return all_finite(values) &&
           (!all_finite(others) || std::pair(excess(values, slack), values[0]) <
                                       std::pair(excess(others, slack), others[0]));
}

Optimum minimise(const Response& response, const Vector& start, const TrustRegion& region) {
    std::vector<LocalModel> seen = look_at(response, start, region.differences);
    Optimum best{seen.front()};
    if (!all_finite(best.local.values)) {
        return best;
    }
    Minimiser minimiser(seen.front(), region.radius);
    Vector fresh_at = start;
    for (int step = 0; step < region.max_steps; ++step) {
        for (; seen.size() > 1; seen.pop_back()) {
            minimiser.remember(seen.back());
        }
        const Proposal proposal = minimiser.propose();
        const LocalModel here = minimiser.here();
        const double move = apart(proposal.point, here.at);
        const bool mends = excess(here.values, region.slack) > 0 && excess(proposal.model) < 1e-9;
        if (move < (mends ? 1e-10 : region.smallest_step)) {
            // A stale model also gives short steps, so a fresh one must agree.
            if (apart(here.at, fresh_at) < 10 * region.smallest_step) {
                best.converged = true;
                break;
            }
            fresh_at = here.at;
            minimiser = Minimiser(here, 1000 * region.smallest_step);
            continue;
        }
        seen = look_at(response, proposal.point, region.differences);
        if (is_better(seen.front().values, best.local.values, region.slack)) {
            best.local = seen.front();
        }
        minimiser.consider(proposal, seen.front());
    }
    return best;
}

} // namespace iganet::study
