#include "iganet/study/fit_findings.h"

#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/study/least_squares.h"

namespace iganet::study {
namespace {

/// With this standard error, the interval that holds the truth is as wide as the range.
constexpr double vague_share = 0.25;
/// A misfit of this share of a field's spread is more than most noise.
constexpr double poor_misfit = 0.3;
/// The standard error is at least this share of the way to an equally good fit, so two cover it.
constexpr double rival_error_share = 0.55;
/// A point that is further outside the fitted domain, as a share of its size, draws a warning.
constexpr double max_quiet_sensor_gap = 1e-4;

/// The solution less the measurements of a column, in the field's own units.
Vector residuals_of(const Measurements& measurements, int column, const Vector& values) {
    Vector residuals(count(measurements.points));
    for (int point = 0; point < count(residuals); ++point) {
        residuals[point] =
            values[column * residuals.size() + point] * measurements.columns[column].unit(point);
    }
    return residuals;
}

double root_mean_square(const Vector& values) {
    return std::sqrt(values.squaredNorm() / count(values));
}

std::string why_blind(const Unknowns& unknowns, const Uncertainty::Unknown& unknown,
                      int measurements) {
    std::vector<std::string> others;
    for (const int other : unknown.confounded) {
        others.push_back(unknowns[other].name);
    }
    if (others.empty()) {
        return "it changes none of the measurements";
    }
    return fmt::format("{}a change of {} can make up for it; fix one with --param, or measure more",
                       measurements < unknowns.size()
                           ? fmt::format("with {} for {}, ", counted(measurements, "measurement"),
                                         counted(unknowns.size(), "unknown"))
                           : "",
                       join(others));
}

void describe_unknowns(Findings& findings, const Unknowns& unknowns, int measurements,
                       const std::vector<LocalModel>& fits, const Uncertainty& uncertainty) {
    const LocalModel& best = fits.front();
    std::vector<std::vector<std::string>> cells = {{"parameter", "value", "standard error", ""}};
    for (int i = 0; i < unknowns.size(); ++i) {
        const Parameter& parameter = unknowns[i];
        double error = uncertainty.unknowns[i].error;
        std::string doubt;
        if (std::isinf(error)) {
            doubt = why_blind(unknowns, uncertainty.unknowns[i], measurements);
        } else if (error > vague_share) {
            doubt = "two standard errors to either side span its whole range";
        }
        for (const LocalModel& rival : std::span(fits).subspan(1)) {
            const double way = std::abs(rival.at[i] - best.at[i]);
            if (sum_of_squares(rival.values) <= sum_of_squares(best.values) + uncertainty.leeway &&
                way > same_minimum && !(way <= 2 * error)) {
                doubt = "another fit is as good, with " + unknowns.describe(rival.at);
                error = std::max(error, rival_error_share * way);
            }
        }
        // A parameter that the data are blind to may end up anywhere.
        const std::string end = std::isinf(error) ? "" : end_of_range(best.at[i]);
        std::vector<std::string> remarks;
        if (!doubt.empty()) {
            remarks.emplace_back("not determined");
            findings.warnings.push_back(
                fmt::format("the data do not determine {}: {}", parameter.name, doubt));
        }
        if (!end.empty()) {
            remarks.push_back("at the " + end + " end of its range");
            findings.warnings.push_back(fmt::format(
                "{} is at the {} end of its range [{}, {}]; a better fit may lie beyond",
                parameter.name, end, parameter.low, parameter.high));
        }
        error *= unknowns.rate(i, best.at[i]);
        cells.push_back({parameter.name, fmt::format("{:.8g}", parameter.at(best.at[i])),
                         fmt::format("{:.2e}", std::abs(error)), join(remarks)});
        findings.keep("fit/standard_error/" + parameter.name, {error});
        findings.keep("fit/determined/" + parameter.name, {doubt.empty() ? 1.0 : 0.0});
    }
    findings.text += remarked_table(cells);
    if (std::ranges::any_of(uncertainty.unknowns,
                            [](const auto& unknown) { return std::isnan(unknown.error); })) {
        findings.warnings.emplace_back("no measurement is left over to tell the noise, so there is "
                                       "no standard error; add rows, or a column sigma");
    }
}

void describe_misfit(Findings& findings, const Problem& problem, const Measurements& measurements,
                     const Vector& values, const Uncertainty& uncertainty) {
    for (int i = 0; i < count(measurements.columns); ++i) {
        const Measurements::Column& column = measurements.columns[i];
        const std::string name = problem.fields[column.field].name_of(column.component);
        const Vector residuals = residuals_of(measurements, i, values);
        const double misfit = root_mean_square(residuals);
        findings.text += fmt::format(
            "misfit of {}: {:.3e} (root mean square over {}), {:.2g}% of the spread\n", name,
            misfit, counted(count(residuals), "point"), 100 * misfit / column.spread);
        findings.keep("fit/misfit_of/" + name, {misfit});
        findings.keep("fit/residuals/" + name, {residuals.begin(), residuals.end()});
        if (!measurements.has_deviations() && misfit > poor_misfit * column.spread) {
            findings.warnings.push_back(fmt::format(
                "the best fit misses {} by {:.0f}% of its spread: either the noise is that large, "
                "or the model cannot explain the data within its ranges",
                name, 100 * misfit / column.spread));
        }
    }
    findings.keep("fit/misfit", {relative_misfit(measurements, values)});
    findings.keep("fit/degrees_of_freedom", {static_cast<double>(uncertainty.freedom)});
    if (uncertainty.surplus) {
        findings.warnings.push_back(fmt::format(
            "the misfit is {:.3g} times what sigma allows: either sigma is too small, or the model "
            "cannot explain the data within its ranges; the standard errors are enlarged to match",
            *uncertainty.surplus));
    }
}

} // namespace

double relative_misfit(const Measurements& measurements, const Vector& values) {
    Vector misfits(count(measurements.columns));
    for (int i = 0; i < count(measurements.columns); ++i) {
        misfits[i] = root_mean_square(residuals_of(measurements, i, values)) /
                     measurements.columns[i].spread;
    }
    return root_mean_square(misfits);
}

Findings describe_fit(const Problem& problem, const Unknowns& unknowns, const Sensors& sensors,
                      const std::vector<LocalModel>& fits, const Uncertainty& uncertainty) {
    const Measurements& measurements = sensors.measurements();
    Findings findings{fits.front().at};
    describe_unknowns(findings, unknowns, measurements.size(), fits, uncertainty);
    describe_misfit(findings, problem, measurements, fits.front().values, uncertainty);
    const Vector gaps = sensors.gaps(fits.front().values);
    if (const auto widest = std::max_element(gaps.begin(), gaps.end());
        *widest > max_quiet_sensor_gap) {
        findings.warnings.push_back(fmt::format(
            "{} lies outside the fitted domain by {:.2g}% of its size, and is compared with the "
            "nearest point there",
            measurements.describe(widest - gaps.begin()), 100 * *widest));
    }
    return findings;
}

} // namespace iganet::study
