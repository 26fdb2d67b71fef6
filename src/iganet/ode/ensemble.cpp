#include "iganet/ode/ensemble.h"

#include <cmath>

#include <ATen/ops/arange.h>

#include "iganet/formula/switches.h"
#include <fmt/format.h>

#include "iganet/linear/stop_reason.h"
#include "iganet/operator/integrals.h"
#include "iganet/operator/quantity_set.h"

namespace iganet {
namespace {

/// The rows of one table of fixed steps.
constexpr std::int64_t steps_at_once = 1 << 18;
/// Errors are compared at these many times besides those that are asked for.
constexpr int checked_times = 8;
/// Adaptive steps grow where nothing happens, and would jump over a short pulse.
constexpr double min_steps_with_switches = 2048;
/// Stops take their place, unless they are so many that some may have been left out.
constexpr int max_trusted_stops = 500;
/// The memory of a case counts so many copies of its variables, and of its states at each time.
constexpr int variable_copies = 3;
constexpr double trajectory_copies = 5;
/// A time within this share of a fixed step from the end of one counts as that end.
constexpr double step_end_tolerance = 1e-6;
/// A field's error is relative to at least this share of the largest field.
constexpr double min_field_share = 1e-6;
/// Where only the longer steps fail, nothing is known of the error but that it may be large.
constexpr double unknown_distance = 1e3;
/// The tolerances of an adaptive step that rounding allows, in single and in double precision.
constexpr double min_step_tolerance_single = 1e-7;
constexpr double min_step_tolerance_double = 1e-15;
/// A tolerance within this factor of those is not tightened again.
constexpr int min_step_tolerance_margin = 16;
/// The loosest tolerance of a first run.
constexpr double max_step_tolerance = 1e-3;
/// A 32nd of the tolerance halves the steps.
constexpr int tolerance_reduction = 32;
/// The distance between two runs over the finer one's error, which falls by a little less than the
/// tolerance does.
constexpr int richardson_divisor = 24;

std::map<int, double> shared_values(const CaseTable& cases) {
    std::map<int, double> fixed;
    for (int column = 0; column < cases.parameters && cases.cases > 0; ++column) {
        std::int64_t row = 1;
        while (row < cases.cases &&
               cases.values[row * cases.parameters + column] == cases.values[column]) {
            ++row;
        }
        if (row == cases.cases) {
            fixed[column] = cases.values[column];
        }
    }
    return fixed;
}

} // namespace

Ensemble::Ensemble(const Problem& problem, const std::vector<Expr>& rates, const Backend& backend,
                   const Integration& integration, const CaseTable& cases)
    : problem_(problem), stops_(problem.time_stops), integration_(integration),
      options_(at::device(backend.device()).dtype(integration.type)),
      switches_in_time_(
          switches_with(rates, Symbol::Kind::coordinate) &&
          (problem.time_stops.empty() || count(problem.time_stops) > max_trusted_stops)),
      method_(problem, rates, shared_values(cases), integration.method,
              integration.type == at::kFloat),
      start_(backend.compile_recurrence(method_.start, at::kDouble)),
      step_(backend.compile_recurrence(method_.step, integration.type)),
      finish_(backend.compile_recurrence(method_.finish, at::kDouble)) {
    if (integration.method != Method::adaptive) {
        table_ = backend.compile_recurrence(method_.table, at::kDouble);
    }
    for (const Field& field : problem.fields) {
        components_.push_back(field.components);
    }
}

double Ensemble::bytes_per_case(std::int64_t times) const {
    return 8.0 * (variable_copies * count(method_.step.next) +
                  trajectory_copies * static_cast<double>(times + checked_times) *
                      (method_.quantities - method_.state));
}

void Ensemble::advance(const at::Tensor& variables, double from, double size,
                       std::int64_t steps) const {
    for (std::int64_t done = 0; done < steps; done += steps_at_once) {
        const std::int64_t rows = std::min(steps_at_once, steps - done);
        const at::Tensor columns =
            at::full({count(method_.table.next), rows}, size, options_.dtype(at::kDouble));
        columns[0] = at::arange(done, done + rows, columns.options()) * size + from;
        table_(columns, {}, 1);
        step_(variables, columns.t().to(options_).contiguous(), rows);
    }
}

Trajectories Ensemble::run(const at::Tensor& parameters, const std::vector<double>& times,
                           std::int64_t steps, double step_tolerance) const {
    using enum RungeKutta::Control;
    const std::int64_t cases = parameters.size(0);
    at::Tensor variables =
        at::zeros({count(method_.step.next), cases}, options_.dtype(at::kDouble));
    variables.slice(0, 0, method_.state).copy_(parameters.t());
    start_(variables, {}, 1);
    const at::Tensor initial_size =
        variables.slice(0, method_.state, method_.quantities).square().sum(0).sqrt();
    variables = variables.to(options_);

    const double step_size = 1 / static_cast<double>(steps);
    std::int64_t taken = 0;
    double reached = 0;
    const at::Tensor pauses = table_ ? at::empty({0, cases}, at::kDouble) : stops_for(parameters);
    const std::vector<double> earliest = to_vector(pauses.amin(1));
    const std::vector<double> latest = to_vector(pauses.amax(1));
    const auto step_between = [&](double from, double to) {
        for (int i = 0; i < count(earliest) && earliest[i] < to; ++i) {
            if (latest[i] > from) {
                variables[method_.control + target].copy_(pauses[i].clamp(from, to));
                step_(variables, {}, INT64_MAX);
            }
        }
        variables[method_.control + target] = to;
        step_(variables, {}, INT64_MAX);
    };
    const auto reach = [&](double time) {
        if (!table_) {
            variables[method_.control + tolerance] = step_tolerance;
            const double least = switches_in_time_ ? min_steps_with_switches * (time - reached) : 0;
            const std::int64_t stops =
                std::max<std::int64_t>(steps, std::llround(std::ceil(least)));
            const auto at_stop = [&](std::int64_t stop) {
                return std::lerp(reached, time,
                                 static_cast<double>(stop) / static_cast<double>(stops));
            };
            for (std::int64_t stop = 1; stop <= stops; ++stop) {
                step_between(at_stop(stop - 1), at_stop(stop));
            }
            reached = time;
            variables.slice(0, method_.state, method_.control)
                .masked_fill_(
                    variables[method_.control + clock] != variables[method_.control + target], NAN);
            return variables;
        }
        const double exact = time * static_cast<double>(steps);
        const auto whole = static_cast<std::int64_t>(exact + step_end_tolerance);
        advance(variables, static_cast<double>(taken) * step_size, step_size, whole - taken);
        taken = whole;
        const double rest = exact - static_cast<double>(whole);
        if (rest < step_end_tolerance) {
            return variables;
        }
        at::Tensor aside = variables.clone();
        advance(aside, static_cast<double>(whole) * step_size, rest * step_size, 1);
        return aside;
    };
    const at::Tensor states = at::empty({count(times), method_.quantities - method_.state, cases},
                                        options_.dtype(at::kDouble));
    for (int i = 0; i < count(times); ++i) {
        states[i].copy_(reach(times[i]).slice(0, method_.state, method_.quantities));
    }
    variables = reach(1).to(at::kDouble);
    finish_(variables, {}, 1);

    Trajectories result{states.movedim(2, 0),
                        on_host(variables.slice(0, method_.quantities, method_.deviations)).t(),
                        table_ ? at::full({cases}, steps, options_.dtype(at::kLong))
                               : variables[method_.control + attempts].to(at::kLong)};
    result.initial_size = initial_size;
    fill_in_formulas(problem_, parameters, result.quantities);
    if (method_.deviations < method_.control) {
        const at::Tensor norms = variables.slice(0, method_.deviations, method_.control).sqrt();
        const at::Tensor sizes = norms.slice(0, 1, std::nullopt, 2);
        result.true_error = relative(norms.slice(0, 0, std::nullopt, 2),
                                     at::where(sizes > 0, sizes, sizes.amax(0, true)))
                                .amax(0);
    }
    return result;
}

at::Tensor Ensemble::distance(const Trajectories& rough, const Trajectories& fine) const {
    const auto norms = [&](const at::Tensor& states) {
        std::vector<at::Tensor> fields = states.square().sum(1).split_with_sizes(components_, 1);
        for (at::Tensor& field : fields) {
            field = field.sum(1).sqrt();
        }
        return at::stack(fields, 1);
    };
    // A solution that dies away at once has no size but that of its start.
    const at::Tensor sizes = norms(fine.states);
    const at::Tensor largest = sizes.amax(1, true).maximum(fine.initial_size.unsqueeze(1));
    return relative(norms(rough.states - fine.states), sizes.maximum(min_field_share * largest))
        .amax(1)
        .nan_to_num(unknown_distance, unknown_distance)
        .masked_fill(largest.squeeze(1).isfinite().logical_not(), NAN);
}

at::Tensor Ensemble::stops_for(const at::Tensor& parameters) const {
    const std::int64_t cases = stops_.inputs.empty() ? 1 : parameters.size(0);
    std::vector<double> all;
    for (const std::vector<double>& stop : stops_.run(cases, [&](const Symbol& symbol) {
             return to_vector(parameters.select(1, symbol.index));
         })) {
        all.insert(all.end(), stop.begin(), stop.end());
    }
    return to_tensor(all, {count(stops_.outputs), cases}, at::kDouble).nan_to_num(0);
}

void Ensemble::estimate_errors(const Trajectories& rough, Trajectories& fine,
                               double divisor) const {
    fine.error_estimate = distance(rough, fine) / divisor;
    fine.quantity_errors = distance_to(
        fine.quantities, fine.quantities + (rough.quantities - fine.quantities) / divisor);
}

bool Ensemble::misses_tolerances(const Trajectories& result) const {
    return any_of(result.error_estimate > integration_.tolerance) ||
           std::ranges::any_of(integration_.quantity_tolerances, [&](const auto& entry) {
               return any_of(result.quantity_errors.select(1, entry.first) > entry.second);
           });
}

Trajectories Ensemble::solve(const at::Tensor& parameters, const std::vector<double>& times) const {
    std::set<double> merged(times.begin(), times.end());
    for (int i = 1; i <= checked_times; ++i) {
        merged.insert(static_cast<double>(i) / checked_times);
    }
    const std::vector<double> all(merged.begin(), merged.end());
    Trajectories result;
    if (table_) {
        const std::int64_t steps = integration_.steps;
        const std::int64_t other = steps > 1 ? steps / 2 : 2;
        const double growth = std::pow(static_cast<double>(steps) / static_cast<double>(other),
                                       integration_.method == Method::euler ? 1 : 4);
        result = run(parameters, all, steps, 0);
        estimate_errors(run(parameters, all, other, 0), result, std::abs(growth - 1));
    } else {
        const double tightest =
            integration_.type == at::kFloat ? min_step_tolerance_single : min_step_tolerance_double;
        double tolerance =
            std::clamp(integration_.tolerance, tolerance_reduction * tightest, max_step_tolerance);
        result = run(parameters, all, 1, tolerance);
        std::int64_t stops = 1;
        do {
            tolerance /= tolerance_reduction;
            // Where close times limit the steps, a tighter tolerance alone would repeat them.
            stops *= count(all) > 2 * checked_times ? 2 : 1;
            const Trajectories rough =
                std::exchange(result, run(parameters, all, stops, tolerance));
            estimate_errors(rough, result, richardson_divisor);
        } while (tolerance > min_step_tolerance_margin * tightest && misses_tolerances(result));
    }
    if (logs_solves()) {
        constexpr std::array names = {"adaptive", "euler", "rk4"};
        log_solve(
            fmt::format("solve     {} steps", names.at(static_cast<int>(integration_.method))),
            reasons_for(result.error_estimate, table_ ? HUGE_VAL : integration_.tolerance,
                        StopReason::integration_failed),
            result.steps, result.error_estimate);
    }
    std::vector<std::int64_t> wanted;
    wanted.reserve(times.size());
    for (const double time : times) {
        wanted.push_back(std::ranges::lower_bound(all, time) - all.begin());
    }
    result.states = result.states.index_select(1, to_indices(wanted, options_.device()));
    return result;
}

} // namespace iganet
