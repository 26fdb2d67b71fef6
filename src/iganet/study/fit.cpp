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
constexpr int max_starts = 24;
constexpr int max_candidates = 4;
constexpr Differences on_network{1e-7, false};
constexpr Differences on_solver{1e-4, true};

Rows points_of(const std::vector<LocalModel>& minima) {
    Rows points;
    std::ranges::transform(minima, std::back_inserter(points), &LocalModel::at);
    return points;
}

std::vector<LocalModel> search_fits(const Response& response, const Rows& points, int starts,
                                    const Differences& differences) {
    return least_squares(response, promising_starts(response, sum_of_squares, points, starts),
                         {differences, 1e-2, 1e-5, 50});
}

/// Names the point that is most often far outside, if that is why no case has an answer.
[[noreturn]] void fail_to_start(const ForwardModel& forward, const Sensors& sensors, Rows points) {
    points.resize(8);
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
    const double bar =
        2 * (length(minima[0].values) + length(error(0))) + (measurements.has_deviations() ? 3 : 0);
    Candidates found;
    for (int i = 0; i < count(minima); ++i) {
        if (length(minima[i].values) <= bar + 2 * length(error(i))) {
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
    Rows scattered = scattered_points(unknowns.size(), std::min(128 * unknowns.size(), 1024), seed);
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
        scattered.resize(scattered.size() / 8);
        std::ranges::copy(points_of(search_fits(solver, scattered, max_candidates, on_solver)),
                          std::back_inserter(candidates.points));
    }
    // Fits can be compared only once they have converged.
    const double smallest_step =
        tolerance || candidates.points.size() > 1
            ? std::max(std::min(tolerance.value_or(1), 1e-6), 100 * forward.noise())
            : 2e-3;
    const std::vector<LocalModel> fits =
        least_squares(forward.by_solver(std::cref(sensors)), candidates.points,
                      {on_solver, 1e-10, smallest_step, 30});
    if (fits.empty()) {
        throw RunError(fmt::format(
            "the solver finds no solution at the measurements for the network's fit, {}",
            unknowns.describe(minima[0].at)));
    }
    return describe_fit(forward.discretisation().problem(), unknowns, sensors, fits,
                        assess(fits[0], sensors.measurements(), forward.noise(), on_solver.step));
}

} // namespace iganet::study
