#include "iganet/study/fit.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/study/fit_findings.h"
#include "iganet/study/least_squares.h"

namespace iganet::study {
namespace {

/// The network's search needs no more points of a long table; the solver's steps use all.
constexpr int max_searched_points = 256;
/// The descents on the network, and the most of their minima that the solver goes on from.
constexpr int max_starts = 24;
constexpr int max_candidates = 4;
/// The finite differences: one-sided on the network, and central on the solver.
constexpr Differences on_network{1e-7, false};
constexpr Differences on_solver{1e-4, true};
/// The network is first sampled at so many points for each unknown, up to a bound.
constexpr int fit_samples_per_unknown = 128;
constexpr int max_fit_samples = 1024;
/// Where the network is too rough, the solver samples one in so many of them.
constexpr int fit_solver_thinning = 8;
/// So many of them are looked at to explain why none has an answer.
constexpr int diagnosed_samples = 8;
/// The search for minima: its first Levenberg-Marquardt damping, its smallest step and most steps.
constexpr double search_damping = 1e-2;
constexpr double min_search_step = 1e-5;
constexpr int max_search_steps = 50;
/// A minimum is a candidate while its misfit is within this many times the best one's and the
/// network's errors.
constexpr int candidate_safety_factor = 2;
/// Where the measurements have deviations, it may be so many of them worse still.
constexpr int candidate_deviations = 3;
/// The solver's last descent starts near a minimum, and so is almost Gauss-Newton.
constexpr double final_damping = 1e-10;
constexpr int max_final_steps = 30;
/// Its smallest step, where there is one candidate and no tolerance.
constexpr double rough_final_step = 2e-3;
/// Otherwise this or a lesser tolerance, but at least so many times the solver's noise.
constexpr double converged_final_step = 1e-6;
constexpr int final_step_over_noise = 100;

Rows points_of(const std::vector<LocalModel>& minima) {
    Rows points;
    std::ranges::transform(minima, std::back_inserter(points), &LocalModel::at);
    return points;
}

std::vector<LocalModel> search_fits(const Response& response, const Rows& points, int starts,
                                    const Differences& differences) {
    return least_squares(response, promising_starts(response, sum_of_squares, points, starts),
                         {differences, search_damping, min_search_step, max_search_steps});
}

/// Names the point that is most often far outside, if that is why no case has an answer.
[[noreturn]] void fail_to_start(const ForwardModel& forward, const Sensors& sensors, Rows points) {
    points.resize(diagnosed_samples);
    std::vector<int> misses(sensors.measurements().points.size());
    for (const Vector& row : forward.by_network(std::cref(sensors))(points)) {
        const Vector gaps = sensors.gaps(row);
        for (int point = 0; point < count(gaps); ++point) {
            misses[point] += std::isnan(gaps[point]) ? 1 : 0;
        }
    }
    const auto worst = std::ranges::max_element(misses);
    if (*worst == 0) {
        throw RunError("no case within the ranges has a finite misfit");
    }
    throw InputError(fmt::format("no shape within the ranges holds all points; {} lies far outside "
                                 "most often. Check its units, or remove the row",
                                 sensors.measurements().describe(worst - misses.begin())));
}

struct Candidates {
    Rows points;
    double network_error = 0; ///< at the best, as a share of the spread of the measurements
};

/// Those of the network's minima that may prove the best, given its error and the noise.
Candidates candidates_among(std::vector<LocalModel> minima, const Response& solver,
                            const Measurements& measurements) {
    minima.resize(std::min(count(minima), max_candidates));
    const Rows solved = solver(points_of(minima));
    const auto error = [&](int i) -> Vector { return solved[i] - minima[i].values; };
    const auto length = [](const Vector& values) { return std::sqrt(sum_of_squares(values)); };
    const double bar = candidate_safety_factor * (length(minima[0].values) + length(error(0))) +
                       (measurements.has_deviations() ? candidate_deviations : 0);
    Candidates found;
    for (int i = 0; i < count(minima); ++i) {
        if (length(minima[i].values) <= bar + candidate_safety_factor * length(error(i))) {
            found.points.push_back(minima[i].at);
        }
    }
    found.network_error = solved[0].allFinite() ? relative_misfit(measurements, error(0)) : 1;
    return found;
}

} // namespace

Findings fit(const ForwardModel& forward, const Sensors& sensors, std::optional<double> tolerance,
             std::uint64_t seed) {
    const Unknowns& unknowns = forward.unknowns();
    const Sensors subset(forward.discretisation(), unknowns,
                         sensors.measurements().thinned(max_searched_points));
    Rows scattered = scattered_points(
        unknowns.size(), std::min(fit_samples_per_unknown * unknowns.size(), max_fit_samples),
        seed);
    const std::vector<LocalModel> minima =
        search_fits(forward.by_network(std::cref(subset)), scattered, max_starts, on_network);
    if (minima.empty()) {
        fail_to_start(forward, sensors, scattered);
    }
    spdlog::info("the network fits best with {}", unknowns.describe(minima[0].at));

    const Response solver = forward.by_solver(std::cref(subset));
    Candidates candidates = candidates_among(minima, solver, subset.measurements());
    if (candidates.network_error > rough_network) {
        spdlog::info("it is off by {:.2g}% there, so the solver searches too",
                     100 * candidates.network_error);
        scattered.resize(scattered.size() / fit_solver_thinning);
        std::ranges::copy(points_of(search_fits(solver, scattered, max_candidates, on_solver)),
                          std::back_inserter(candidates.points));
    }
    // Fits can be compared only once they have converged.
    const double smallest_step =
        tolerance || candidates.points.size() > 1
            ? std::max(std::min(tolerance.value_or(1), converged_final_step),
                       final_step_over_noise * forward.noise())
            : rough_final_step;
    const std::vector<LocalModel> fits =
        least_squares(forward.by_solver(std::cref(sensors)), candidates.points,
                      {on_solver, final_damping, smallest_step, max_final_steps});
    if (fits.empty()) {
        throw RunError(fmt::format(
            "the solver finds no solution at the measurements for the network's fit, {}",
            unknowns.describe(minima[0].at)));
    }
    return describe_fit(forward.discretisation().problem(), unknowns, sensors, fits,
                        assess(fits[0], sensors.measurements(), forward.noise(), on_solver.step));
}

} // namespace iganet::study
