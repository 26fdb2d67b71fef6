#include "iganet/query/screening.h"

#include "iganet/base/text.h"
#include "iganet/io/progress.h"
#include "iganet/query/sweep.h"

namespace iganet {
namespace {

/// A pass that takes longer shows its progress.
constexpr double silent_seconds = 2;

/// So many draws show which parameters vary.
constexpr std::int64_t min_screened_draws = 16;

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

std::vector<std::int64_t> Subsample::among(std::int64_t first, std::int64_t size) const {
    std::vector<std::int64_t> rows;
    for (std::int64_t number = is_complete() ? first : first * chosen / all;
         chosen > 0 && (*this)[number] < first + size; ++number) {
        rows.insert(rows.end(), (*this)[number] >= first ? 1 : 0, (*this)[number] - first);
    }
    return rows;
}

Screening screen_sample(const Discretisation& discretisation, const CaseChecker& checker,
                        const Cases& cases, const Subsample& checked, const Ranks& ranks,
                        const std::function<void()>& between) {
    if (checked.is_complete() ||
        leaves_ranges(discretisation.problem().parameters, cases.slice(0, 1).values)) {
        return screen_cases(discretisation, checker, cases, checked, ranks, between);
    }
    const Subsample seen{std::clamp(min_screened_draws, checked.chosen, checked.all), checked.all};
    const Cases some(seen.chosen, [&](std::int64_t first, std::int64_t size) {
        CaseTable table;
        while (table.cases < size) {
            table.append(cases.slice(seen[first + table.cases], 1).values);
        }
        return table;
    });
    return screen_cases(discretisation, checker, some, {checked.chosen, seen.chosen}, ranks,
                        between);
}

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
        const std::vector<std::int64_t> chosen = checked.among(first, table.cases);
        for (std::int64_t i = 0; i < table.cases; ++i) {
            const auto row = std::span(table.values).subspan(i * width, width);
            for (int column = 0; column < width; ++column) {
                bounds[column] = std::max(bounds[column], -row[column]);
                bounds[width + column] = std::max(bounds[width + column], row[column]);
            }
            if (std::ranges::binary_search(chosen, i) || leaves_ranges(parameters, row)) {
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
