#include "iganet/study/constrained.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "iganet/study/quadratic_program.h"

namespace iganet::study {
namespace {

/// The weight of an excess in the subproblem: a step meets the bounds if the region allows it.
constexpr double exact_penalty = 1e4;
/// A value's unit is its steepness, but at least this share of its size.
constexpr double min_unit_share = 1e-6;
/// An excess weighs twice its multiplier in the merit function, and this much more.
constexpr double penalty_margin = 1e-3;
/// A step is taken if it gains the first share of what the model promised, and widens the region,
/// up to `max_radius`, if it gains the second.
constexpr double acceptable_gain = 0.01;
constexpr double good_gain = 0.5;
constexpr double max_radius = 0.5;
/// Failures shrink the region by these in turn: a first one may only have found a new cut.
constexpr std::array shrink_factors = {0.9, 0.3};
/// A cut from afar passes below the present point by at least this times the squared distance.
constexpr double downshift = 0.1;
/// An interior point never quite reaches a side; within this share of the radius, it is put there.
constexpr double snap_share = 1e-8;
/// Powell's damping keeps this share of the known curvature along a step.
constexpr double min_curvature_share = 0.2;
/// The squared cosine between a step and its change of gradient, below which BFGS skips it.
constexpr double min_update_cosine = 1e-7;
/// A step that would meet the bounds, with a modelled excess below the first, is taken down to the
/// second length.
constexpr double no_excess = 1e-9;
constexpr double min_mending_step = 1e-10;
/// In smallest steps: a restart's radius, and how far it must move for another to be needed.
constexpr double restart_radius = 1000;
constexpr double restart_distance = 10;
/// In steps of the differences: how far beside a kink its sides are linearised.
constexpr double kink_offset = 3;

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
        : here_(start), radius_(radius),
          hessian_(Matrix::Identity(start.at.size(), start.at.size())), units_(start.values.size()),
          penalties_(Vector::Ones(start.values.size())) {
        for (int value = 0; value < count(units_); ++value) {
            const double steepness = max_norm(start.jacobian.row(value));
            units_[value] =
                steepness > 0 ? std::max(steepness, min_unit_share * std::abs(start.values[value]))
                              : 1;
        }
    }

    [[nodiscard]] const LocalModel& here() const { return here_; }

    /// The bundle holds three points for each unknown, and six more.
    void remember(LocalModel local) {
        bundle_.push_back(std::move(local));
        if (count(bundle_) > 3 * count(here_.at) + 6) {
            bundle_.pop_front();
        }
    }

    /// The least of the model within the region.
    [[nodiscard]] Proposal propose() const {
        const int size = count(here_.at);
        const int values = count(units_);
        const std::vector<Cut> cuts = all_cuts();
        // The unknowns are the step and the change of each value's model, over the radius. The rows
        // are the cuts, the two sides of the region, and the floor of each bound's model.
        const int rows = count(cuts) + 2 * size + values - 1;
        QuadraticProgram program{Matrix::Zero(size + values, size + values),
                                 Vector::Zero(size + values), Matrix::Zero(rows, size + values),
                                 Vector::Zero(rows)};
        program.hessian.topLeftCorner(size, size) = radius_ * hessian_;
        program.gradient[size] = 1;
        program.gradient.tail(values - 1).setConstant(exact_penalty);
        const Vector up = ((1 - here_.at.array()) / radius_).min(1.0);
        const Vector down = (here_.at / radius_).cwiseMin(1.0);
        Vector start = Vector::Zero(size + values);
        start.head(size) = (up - down) / 2;
        for (int row = 0; const auto& [value, height, slope] : cuts) {
            program.rows.row(row).head(size) = slope;
            program.rows(row, size + value) = -1;
            program.limits[row] = ((value == 0 ? scaled(here_)[0] : 0) - height) / radius_;
            start[size + value] =
                std::max(start[size + value], slope.dot(start.head(size)) - program.limits[row]);
            ++row;
        }
        start.tail(values).array() += 1;
        program.rows.block(count(cuts), 0, size, size).diagonal().setOnes();
        program.rows.block(count(cuts) + size, 0, size, size).diagonal().setConstant(-1);
        program.limits.segment(count(cuts), 2 * size) << up, down;
        program.rows.bottomRightCorner(values - 1, values - 1).diagonal().setConstant(-1);
        return proposal_from(program.solve(std::move(start)), cuts);
    }

    /// Moves to `trial` if that keeps some of what the proposal promised.
    void consider(const Proposal& proposal, const LocalModel& trial) {
        const Vector step = trial.at - here_.at;
        const double length = max_norm(step);
        if (!trial.values.allFinite()) {
            radius_ = length / 2;
            return;
        }
        for (int value = 1; value < count(units_); ++value) {
            const double needed = 2 * proposal.multipliers[value] + penalty_margin;
            penalties_[value] = std::max(needed, std::sqrt(needed * penalties_[value]));
        }
        const double before = merit(scaled(here_));
        const double promised = before - merit(proposal.model) - step.dot(hessian_ * step) / 2;
        const double gained = before - merit(scaled(trial));
        update_hessian(proposal, trial, step);
        const bool moves = gained > 0 && gained > acceptable_gain * promised;
        remember(moves ? std::exchange(here_, trial) : trial);
        if (!moves) {
            radius_ = std::min(radius_, 2 * length) * shrink_factors.at(failures_++ % 2);
        } else {
            failures_ = 0;
            radius_ = gained > good_gain * promised ? std::clamp(2 * length, radius_, max_radius)
                                                    : radius_;
        }
    }

private:
    [[nodiscard]] Vector scaled(const LocalModel& local) const {
        return local.values.cwiseQuotient(units_);
    }

    [[nodiscard]] Vector gradient(const LocalModel& local, int value) const {
        return local.jacobian.row(value) / units_[value];
    }

    /// The exact l1 penalty function.
    [[nodiscard]] double merit(const Vector& values) const {
        const auto bounds = values.size() - 1;
        return values[0] + penalties_.tail(bounds).dot(values.tail(bounds).cwiseMax(0.0));
    }

    [[nodiscard]] std::vector<Cut> all_cuts() const {
        std::vector<Cut> cuts;
        for (int value = 0; value < count(units_); ++value) {
            const double top = scaled(here_)[value];
            cuts.push_back({value, top, gradient(here_, value)});
            for (const LocalModel& other : bundle_) {
                const Vector way = here_.at - other.at;
                Vector slope = gradient(other, value);
                // Without convexity a tangent from afar may pass above this point, or through it.
                const double drop = std::max(std::abs(top - scaled(other)[value] - slope.dot(way)),
                                             downshift * way.squaredNorm());
                cuts.push_back({value, top - drop, std::move(slope)});
            }
        }
        return cuts;
    }

    [[nodiscard]] Proposal proposal_from(const QuadraticProgram::Solution& solution,
                                         const std::vector<Cut>& cuts) const {
        Proposal proposal{here_.at + radius_ * solution.z.head(here_.at.size()),
                          Vector::Constant(units_.size(), -HUGE_VAL), Vector::Zero(units_.size())};
        for (double& share : proposal.point) {
            if (std::min(share, 1 - share) < snap_share * radius_) {
                share = std::abs(std::round(share));
            }
        }
        const Vector step = proposal.point - here_.at;
        for (int i = 0; i < count(cuts); ++i) {
            const auto& [value, height, slope] = cuts[i];
            proposal.model[value] = std::max(proposal.model[value], height + slope.dot(step));
            proposal.multipliers[value] += solution.multipliers[i];
        }
        return proposal;
    }

    /// Powell's damped BFGS update, for the Lagrangian.
    void update_hessian(const Proposal& proposal, const LocalModel& trial, const Vector& step) {
        // The multiplier of a bound that is out of reach says nothing of the optimum.
        const Vector weights =
            (proposal.multipliers.array() > exact_penalty / 2).select(1.0, proposal.multipliers);
        Vector change =
            (trial.jacobian - here_.jacobian).transpose() * weights.cwiseQuotient(units_);
        const Vector expected = hessian_ * step;
        const double known = step.dot(expected);
        if (const double seen = step.dot(change); seen < min_curvature_share * known) {
            change =
                expected + (1 - min_curvature_share) * known / (known - seen) * (change - expected);
        }
        const double along = step.dot(change);
        if (known > 0 &&
            along * along > min_update_cosine * step.squaredNorm() * change.squaredNorm()) {
            hessian_ +=
                change * change.transpose() / along - expected * expected.transpose() / known;
        }
    }

    LocalModel here_;
    double radius_;
    Matrix hessian_;
    Vector units_;     ///< [value]: its steepness at the start
    Vector penalties_; ///< [value]: the weight of its excess, in judging a step
    std::deque<LocalModel> bundle_;
    int failures_ = 0;
};

/// The response at a point. Differences across a kink mix two slopes into one that is neither, so
/// there the point has the slopes of one side, and the other side follows.
std::vector<LocalModel> linearise_around(const Response& response, const Vector& point,
                                         const Differences& differences) {
    std::vector<LocalModel> seen = linearise(response, {point}, differences);
    if (const std::optional<int> axis = seen.front().kink) {
        Rows sides;
        for (const double steps : {kink_offset, -kink_offset}) {
            double& share = sides.emplace_back(point)[*axis];
            share = std::clamp(share + steps * differences.step, 0.0, 1.0);
        }
        for (LocalModel& side : linearise(response, sides, differences)) {
            // Near a smooth minimum, slopes change as quickly on both sides.
            if (side.values.allFinite() && !side.kink) {
                seen.front().jacobian = side.jacobian;
                seen.push_back(std::move(side));
            }
        }
    }
    return seen;
}

} // namespace

double excess(const Vector& values, double slack) {
    return (values.tail(values.size() - 1).array() - slack).max(0.0).sum();
}

bool is_better(const Vector& values, const Vector& others, double slack) {
    return values.allFinite() &&
           (!others.allFinite() || std::pair(excess(values, slack), values[0]) <
                                       std::pair(excess(others, slack), others[0]));
}

Optimum minimise(const Response& response, const Vector& start, const TrustRegion& region) {
    std::vector<LocalModel> seen = linearise_around(response, start, region.differences);
    Optimum best{seen.front()};
    if (!best.local.values.allFinite()) {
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
        const bool mends =
            excess(here.values, region.slack) > 0 && excess(proposal.model) < no_excess;
        if (max_norm(proposal.point - here.at) <
            (mends ? min_mending_step : region.smallest_step)) {
            // A stale model also gives short steps, so a fresh one must agree.
            if (max_norm(here.at - fresh_at) < restart_distance * region.smallest_step) {
                best.converged = true;
                break;
            }
            fresh_at = here.at;
            minimiser = Minimiser(here, restart_radius * region.smallest_step);
            continue;
        }
        seen = linearise_around(response, proposal.point, region.differences);
        if (is_better(seen.front().values, best.local.values, region.slack)) {
            best.local = seen.front();
        }
        minimiser.consider(proposal, seen.front());
    }
    return best;
}

} // namespace iganet::study
