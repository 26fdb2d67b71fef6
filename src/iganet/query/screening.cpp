#include "iganet/query/screening.h"

#include "iganet/base/text.h"
#include "iganet/io/progress.h"
#include "iganet/query/sweep.h"

namespace iganet {
namespace {

/// A pass that takes longer shows its progress.
constexpr double silent_seconds = 2;

/// Within the ranges, training has looked for faults.
bool leaves_ranges(const Parameters& parameters, std::span<const double> row) {
    for (int i = 0; i < count(parameters); ++i) {
        const Parameter& parameter = parameters[i];
        if (!parameter.function && !parameter.shapes &&
            (row[i] < parameter.low || row[i] > parameter.high)) {
            return true;
        }
    }
    return false;
}

} // namespace

Screening screen_cases(const Discretisation& discretisation, const CaseChecker& checker,
                       const Cases& cases, const Subsample& checked, const Ranks& ranks,
                       const std::function<void()>& between) {
    const Parameters& parameters = discretisation.problem().parameters;
    const std::int64_t chunk = chunk_size(
        streamed_cases(discretisation.backend(), discretisation.cases_at_once()), cases, ranks);
    const int width = coefficient_column(parameters, count(parameters));
    // The least are negated, so that one maximum finds both.
    std::vector<double> bounds(2 * width, -HUGE_VAL);
    bool may_be_indefinite = false;
    const auto screen = [&](std::int64_t first) {
        const CaseTable table = cases.slice(first, chunk);
        CaseTable wanted{0, width};
        for (std::int64_t i = 0; i < table.cases; ++i) {
            const auto row = std::span(table.values).subspan(i * width, width);
            for (int column = 0; column < width; ++column) {
                bounds[column] = std::max(bounds[column], -row[column]);
                bounds[width + column] = std::max(bounds[width + column], row[column]);
            }
            if (checked.contains(first + i) || leaves_ranges(parameters, row)) {
                wanted.values.insert(wanted.values.end(), row.begin(), row.end());
                ++wanted.cases;
            }
        }
        may_be_indefinite |= wanted.cases > 0 && checker.check(wanted).may_be_indefinite;
    };
    Progress progress;
    const Stopwatch watch;
    for (std::int64_t round = 0; round < cases.size(); round += chunk * ranks.size()) {
        ranks.together([&] {
            if (const std::int64_t first = round + chunk * ranks.rank(); first < cases.size()) {
                screen(first);
            }
        });
        between();
        if (watch.seconds() > silent_seconds) {
            progress.show(static_cast<double>(round) / static_cast<double>(cases.size()),
                          counted(round, "case") + " checked");
        }
    }
    ranks.maximum(bounds);
    std::transform(bounds.begin(), bounds.begin() + width, bounds.begin(), std::negate());
    return {ranks.any(may_be_indefinite), {2, width, std::move(bounds)}};
}

} // namespace iganet
