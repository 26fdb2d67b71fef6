#include "iganet/study/design.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/formula/switches.h"
#include "iganet/study/constrained.h"

namespace iganet::study {
namespace {

/// The descents on the network, and the most of their optima that the solver goes on from.
constexpr int network_starts = 10;
constexpr int max_finishes = 3;
/// The descent on the network, whose optimum the solver refines.
constexpr TrustRegion with_network{.differences = {.step = 1e-6, .central = false},
                                   .radius = 0.2,
                                   .smallest_step = 1e-4,
                                   .slack = 1e-4,
                                   .max_steps = 60};
/// The network is first sampled at so many points for each unknown, up to a bound.
constexpr int design_samples_per_unknown = 64;
constexpr int max_design_samples = 512;
/// Where the network is too rough, the solver samples one in so many of them.
constexpr int design_solver_thinning = 4;
/// The network's optima are distinct if further apart than this.
constexpr double min_optimum_distance = 5 * same_minimum;
/// A bound's scale is at least its limit divided by this.
constexpr int bound_scale_divisor = 100;
/// Any goal's scale is at least this share of its origin, so that rounding is not magnified.
constexpr double min_goal_scale = 1e-6;
/// The design stays just within its bounds, so that any other solve finds it there too: by the
/// larger of this scaled margin and this many times the solver's noise.
constexpr double min_bound_margin = 1e-7;
constexpr int bound_margin_over_noise = 100;
/// The solver's finite-difference step: at least the first, else the second times the square root
/// of its noise.
constexpr double min_difference_step = 1e-5;
constexpr int difference_step_factor = 3;
/// The solver's descent: its first trust-region radius, the finite-difference step over its
/// smallest step, and its most steps.
constexpr double finish_radius = 0.05;
constexpr int finish_step_divisor = 10;
constexpr int max_finish_steps = 150;
/// Another optimum is finished if it would win with this many times the network's error in its
/// favour.
constexpr int optimum_safety_factor = 3;
/// A design that misses its bounds by less than this, scaled, may only have stalled at a kink. It
/// goes on so many times, with the bounds tightened by this multiple of the last miss and margin.
constexpr double max_stalled_excess = 1e-3;
constexpr int max_restorations = 3;
constexpr double restoration_factor = 4;
/// A bound is reported as at its limit within this scaled distance.
constexpr double active_bound_tolerance = 1e-3;
/// An unknown is idle if it changes no scaled goal by this much.
constexpr double idle_tolerance = 1e-6;

/// Turns the values of goals, in any units, into those that minimise() takes.
class GoalScales {
public:
    /// `samples` are [point][goal], from all over the ranges.
    GoalScales(const Goals& goals, const Rows& samples) {
        for (int i = 0; i < count(goals); ++i) {
            std::vector<double> values;
            for (const Vector& sample : samples) {
                values.insert(values.end(), std::isfinite(sample[i]) ? 1 : 0, sample[i]);
            }
            if (values.empty()) {
                throw RunError(
                    fmt::format("{} is not a number anywhere within the ranges: its point "
                                "is outside the domain, or its formula is undefined",
                                goals[i].name));
            }
            std::ranges::sort(values);
            const double origin = i == 0 ? values[values.size() / 2] : goals[i].limit;
            double scale = values[values.size() * 9 / 10] - values[values.size() / 10];
            if (i > 0 && origin != 0) {
                scale = std::clamp(scale, std::abs(origin) / bound_scale_divisor, std::abs(origin));
            }
            scale = std::max(scale, min_goal_scale * std::abs(origin));
            origins_.push_back(origin);
            factors_.push_back(goals[i].sign / (scale > 0 ? scale : 1));
        }
    }

    /// Each bound is tighter by `margin`.
    [[nodiscard]] Vector operator()(Vector values, double margin = 0) const {
        for (int i = 0; i < count(values); ++i) {
            values[i] = (values[i] - origins_[i]) * factors_[i] + (i == 0 ? 0 : margin);
        }
        return values;
    }

    [[nodiscard]] Response of(const Response& response, double margin = 0) const {
        return response.then(
            [=, this](const Vector&, const Vector& values) { return (*this)(values, margin); });
    }

private:
    std::vector<double> origins_;
    std::vector<double> factors_;
};

/// Orders designs as is_better() does.
double design_score(const Vector& values) {
    const double over = excess(values, with_network.slack);
    return over > 0 ? 2 + over : std::atan(values[0]);
}

/// The best few that lie apart.
std::vector<LocalModel> optima_from(const Response& network, const Rows& starts) {
    std::vector<LocalModel> found;
    Rows points;
    std::vector<double> scores;
    for (const Vector& start : starts) {
        found.push_back(minimise(network, start, with_network).local);
        points.push_back(found.back().at);
        scores.push_back(design_score(found.back().values));
    }
    std::vector<LocalModel> best;
    for (const int i : best_apart(points, scores, min_optimum_distance, max_finishes)) {
        best.push_back(found[i]);
    }
    return best;
}

/// Differences blur the place where several kinks meet, so a descent can end just outside bounds
/// that can be met. Tighter ones bring it inside; if they do not, `found` stays as it is.
Optimum made_feasible(const Optimum& found, const Response& solver, const GoalScales& scales,
                      double margin, TrustRegion region) {
    Optimum last = found;
    for (int round = 0; last.local.values.allFinite(); ++round) {
        const double miss = excess(last.local.values, margin);
        if (miss == 0) {
            return last;
        }
        if (miss > max_stalled_excess || round == max_restorations) {
            break;
        }
        margin = restoration_factor * (margin + miss);
        region.slack = margin / 2;
        last = minimise(scales.of(solver, margin), last.local.at, region);
    }
    return found;
}

/// Goes on with the solver from those of the network's `optima` that may prove the best.
Optimum finish(const ForwardModel& forward, const Response& solver, const GoalScales& scales,
               const std::vector<LocalModel>& optima, Rows scattered) {
    Rows starts;
    std::ranges::transform(optima, std::back_inserter(starts), &LocalModel::at);
    const Rows solved = scales.of(solver)(starts);
    const double margin = std::max(min_bound_margin, bound_margin_over_noise * forward.noise());
    const double step =
        std::max(min_difference_step, difference_step_factor * std::sqrt(forward.noise()));
    const TrustRegion region{
        {step, true}, finish_radius, step / finish_step_divisor, margin / 2, max_finish_steps};
    Optimum best{.local = {.values = Vector::Constant(1, NAN)}};
    const auto try_from = [&](const Vector& start) {
        Optimum found = minimise(scales.of(solver, margin), start, region);
        if (is_better(found.local.values, best.local.values, region.slack)) {
            best = std::move(found);
        }
    };
    try_from(starts[0]);
    const double error = std::abs(best.local.values[0] - optima[0].values[0]);
    for (int i = 0; i < count(optima); ++i) {
        const double own =
            solved[i].allFinite() ? max_norm(solved[i] - optima[i].values) : HUGE_VAL;
        const Vector hope = optima[i].values.array() - optimum_safety_factor * (own + error);
        if (i > 0 && (!hope.allFinite() || is_better(hope, best.local.values, region.slack))) {
            try_from(starts[i]);
        }
    }
    if (!solved[0].allFinite() || max_norm(solved[0] - optima[0].values) > rough_network) {
        spdlog::info("the network is too rough to trust there, so the solver searches too");
        scattered.resize(scattered.size() / design_solver_thinning);
        std::ranges::for_each(
            promising_starts(scales.of(solver), design_score, scattered, max_finishes), try_from);
    }
    return made_feasible(best, solver, scales, margin, region);
}

Findings describe_design(const Unknowns& unknowns, const Goals& goals, const GoalScales& scales,
                         const Vector& point, const Vector& predicted, const Vector& solved) {
    Findings findings{point};
    std::vector<std::vector<std::string>> cells = {{"parameter", "value", ""}};
    for (int i = 0; i < unknowns.size(); ++i) {
        const std::string end = end_of_range(point[i]);
        cells.push_back({unknowns[i].name, fmt::format("{:.8g}", unknowns[i].at(point[i])),
                         end.empty() ? "" : "at the " + end + " end of its range"});
    }
    findings.text = remarked_table(cells) + "\n";
    cells = {{"quantity", "goal", "network", "solver", ""}};
    std::vector<std::string> misses;
    const Vector scaled = scales(solved);
    for (int i = 0; i < count(goals); ++i) {
        const Goal& goal = goals[i];
        std::string remark =
            i == 0 ? "" : (scaled[i] > -active_bound_tolerance ? "met, at its limit" : "met");
        if (i > 0 && !goal.is_met(solved[i])) {
            remark = "not met";
            misses.push_back(
                fmt::format("{} = {:.8g}, not {}", goal.name, solved[i], goal.bound()));
        }
        cells.push_back({goal.name, i > 0 ? goal.bound() : (goal.sign > 0 ? "least" : "greatest"),
                         fmt::format("{:.8g}", predicted[i]), fmt::format("{:.8g}", solved[i]),
                         remark});
        findings.keep("design/network/" + goal.name, {predicted[i]});
        findings.keep("design/solver/" + goal.name, {solved[i]});
    }
    findings.text += remarked_table(cells);
    if (!misses.empty()) {
        findings.failure = fmt::format(
            "the bounds are infeasible: no design within the ranges was found that meets them. The "
            "nearest, {}, has {}; loosen a bound, or train on wider ranges",
            unknowns.describe(point), join(misses, " and "));
    }
    return findings;
}

void warn_of_stairs(const Problem& problem, const Goals& goals, Findings& findings) {
    for (const Quantity& quantity : problem.quantities) {
        if (quantity.kind == Quantity::Kind::integral &&
            std::ranges::count(goals, quantity.name, &Goal::name) > 0 &&
            switches_with({quantity.formula}, Symbol::Kind::field)) {
            findings.warnings.push_back(
                fmt::format("{} integrates a condition on the solution, and may change in steps "
                            "that stop the search short of "
                            "the optimum; smooth it, as in (1 + tanh((u - 5)/0.1))/2 for u > 5",
                            quantity.name));
        }
    }
}

/// For an unknown that can go to either end of its range and change no goal.
void warn_of_idle_unknowns(const Unknowns& unknowns, const Response& scaled, Findings& findings) {
    const Vector there = scaled({findings.point})[0];
    for (int i = 0; i < unknowns.size(); ++i) {
        Rows ends(2, findings.point);
        ends[0][i] = 0;
        ends[1][i] = 1;
        if (std::ranges::all_of(scaled(ends), [&](const Vector& values) {
                return values.allFinite() && max_norm(values - there) < idle_tolerance;
            })) {
            findings.warnings.push_back(
                fmt::format("{} changes neither the goal nor a bound, so its value is arbitrary",
                            unknowns[i].name));
        }
    }
}

} // namespace

Findings design(const ForwardModel& forward, const Goals& goals, std::uint64_t seed) {
    const Unknowns& unknowns = forward.unknowns();
    const Problem& problem = forward.discretisation().problem();
    const Response network = response_of(problem, goals, forward.quantities_by_network());
    const Response solver =
        response_of(problem, goals, forward.quantities_by_solver(has_extremes(problem, goals)));
    const Rows scattered = scattered_points(
        unknowns.size(), std::min(design_samples_per_unknown * unknowns.size(), max_design_samples),
        seed);
    const Rows samples = network(scattered);
    const GoalScales scales(goals, samples);
    const Response sampled{[&](const Rows&) { return Rows(samples); }};
    const std::vector<LocalModel> optima =
        optima_from(scales.of(network),
                    promising_starts(scales.of(sampled), design_score, scattered, network_starts));
    if (optima.empty()) {
        throw RunError("no case within the ranges has a number for all of the quantities");
    }
    spdlog::info("the network's optimum is {}", unknowns.describe(optima[0].at));

    const Optimum best = finish(forward, solver, scales, optima, scattered);
    if (!best.local.values.allFinite()) {
        throw RunError("the solver finds no solution at the network's optimum, " +
                       unknowns.describe(optima[0].at));
    }
    const Vector& point = best.local.at;
    Findings findings =
        describe_design(unknowns, goals, scales, point, network({point})[0], solver({point})[0]);
    warn_of_stairs(problem, goals, findings);
    warn_of_idle_unknowns(unknowns, scales.of(solver), findings);
    if (!best.converged) {
        findings.warnings.emplace_back(
            "the search ended before its steps had died down, so a better design may lie near");
    }
    return findings;
}

} // namespace iganet::study
