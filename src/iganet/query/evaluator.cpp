#include "iganet/query/evaluator.h"

#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/option_names.h"
#include "iganet/mesh/fit.h"
#include "iganet/physics/ode.h"
#include "iganet/query/bounds.h"
#include "iganet/query/estimator.h"
#include "iganet/solve/strategy.h"

namespace iganet {
namespace {

/// Of more cases than this, only a subsample of the second size gets an estimate by default.
constexpr std::int64_t max_checked_in_full = 100'000;
constexpr std::int64_t default_subsample = 10'000;
/// Integrals take most of a long sweep's time if at most one case in so many has an estimate.
constexpr std::int64_t sparse_subsample = 10;
/// They may then be off by this share of the network's error, but by no more than the second.
constexpr double quadrature_error_share = 0.01;
constexpr double max_quadrature_error = 1e-5;
/// A prediction takes so many times less of a processor's caches than a solve.
constexpr std::int64_t predictions_per_solve = 8;
/// What a solver that is kept for long sweeps is taken to be used for.
constexpr double many_solves = 1000;
/// Where the solver has tolerances only for quantities, it goes this far first.
constexpr double first_tolerance = 1e-2;
/// The cases of a query in which features that the space misses are looked for.
constexpr std::int64_t surveyed_cases = 8;

/// A function belongs to the family if its mean is within so many standard deviations.
constexpr double family_deviations = 3;

bool are_same(const Contents& a, const Contents& b) {
    return a.keep == b.keep && a.grid == b.grid && a.coefficients == b.coefficients &&
           a.points.defined() == b.points.defined() &&
           (!a.points.defined() || a.points.equal(b.points));
}

/// The least and the greatest value of each parameter, which are all numbers.
CaseTable ranges_of(const Parameters& parameters) {
    CaseTable ranges{2, count(parameters)};
    for (const auto end : {&Parameter::low, &Parameter::high}) {
        for (const Parameter& parameter : parameters) {
            ranges.values.push_back(parameter.*end);
        }
    }
    return ranges;
}

/// The errors of the `estimated` cases, among predictions from the case `first` on.
State subsample_errors(State rows, const std::optional<Estimator>& estimator, const Batch& batch,
                       const at::Tensor& predictions, const Subsample& estimated,
                       std::int64_t first) {
    const at::Tensor flags = at::zeros({batch.size()}, at::kByte);
    std::vector<std::int64_t> chosen;
    for (std::int64_t row = 0; row < batch.size(); ++row) {
        if (estimated.contains(first + row)) {
            chosen.push_back(row);
            flags.data_ptr<std::uint8_t>()[row] = 1;
        }
    }
    rows["estimated"] = flags;
    if (chosen.empty() || !estimator) {
        return rows;
    }
    const at::Tensor places = to_indices(chosen, at::kCPU);
    const auto pick = [&](const at::Tensor& all) {
        return all.index_select(0, places.to(all.device()));
    };
    const Batch few = estimator->solver().discretisation().batch(pick(batch.parameters));
    for (const auto& [name, errors] : (*estimator)(few, pick(predictions)).errors) {
        rows[name] = rows.at(name).index_copy(0, places, errors.cpu());
    }
    return rows;
}

/// A failed solve leaves its initial guess or last iterate, whose values must not pass for answers.
void withdraw_failed_values(State& rows) {
    const at::Tensor failed = rows.at("error_estimate").isnan().nonzero().flatten();
    if (failed.size(0) == 0) {
        return;
    }
    for (auto& [name, values] : rows) {
        if ((name.starts_with("quantities/") || name.starts_with("points/")) &&
            values.is_floating_point()) {
            values = values.index_fill(0, failed.to(values.device()), NAN);
        }
    }
}

} // namespace

Evaluator::Evaluator(Discretisation discretisation, const Model* model, Fit fit)
    : discretisation_(std::move(discretisation)), model_(model), fit_(fit),
      checker_(discretisation_) {
    if (model != nullptr) {
        predict_ = [predictor = predictor_for(*model, discretisation_),
                    lift = Lift(discretisation_)](const Batch& batch) {
            return predictor(batch, lift);
        };
    }
}

double Evaluator::tolerance_of(const Query& query) const {
    if (query.tolerance.field || predict_ || query.integration) {
        return query.tolerance.field.value_or(HUGE_VAL);
    }
    return query.tolerance.empty() ? default_tolerance : first_tolerance;
}

Tolerances Evaluator::accepted_errors(const Query& query) const {
    return query.tolerance.empty() && !predict_ && !query.integration
               ? Tolerances{accepted_by_default}
               : query.tolerance;
}

void Evaluator::warn_of_features(const Query& query, const Screening& found) {
    if (query.integration) {
        return; // Explicit steps have no mesh.
    }
    const Problem& problem = discretisation_.problem();
    const bool is_known = serves_family(found.extremes);
    if (is_known && !family_warnings_) {
        family_warnings_ = unresolved_features(problem, problem.fitted_cases);
    }
    for (const std::string& warning :
         is_known ? family_warnings_.value_or(std::vector<std::string>())
                  : unresolved_features(problem, query.cases.spread(surveyed_cases))) {
        spdlog::warn("{}", warning);
    }
}

Subsample Evaluator::estimated_cases(const Query& query) const {
    const std::int64_t all = query.cases.size();
    if (!predict_ || !query.tolerance.empty()) {
        return {all, all};
    }
    return {std::min(all,
                     query.estimates.value_or(all > max_checked_in_full ? default_subsample : all)),
            all};
}

Screening Evaluator::screen(const Query& query, const Ranks& ranks,
                            const std::function<void()>& between) const {
    // Training has checked the family, but not the functions and shapes that a user puts in.
    return screen_cases(discretisation_, checker_, query.cases,
                        is_familiar(query) ? estimated_cases(query) : Subsample(), ranks, between);
}

bool Evaluator::is_familiar(const Query& query) const {
    const Parameters& parameters = discretisation_.problem().parameters;
    return query.formulas.empty() && shapes_of(parameters) == nullptr &&
           (query.is_sample || count_functions(parameters) == 0);
}

RowSource Evaluator::with_bounds(RowSource source, const Query& query) const {
    source.rows = [this, rows_of = std::move(source.rows),
                   applies = model_ != nullptr && is_familiar(query), is_picked = query.is_picked,
                   iterates = !query.tolerance.empty()](const at::Tensor& parameters,
                                                        std::int64_t first) {
        const Problem& problem = discretisation_.problem();
        State rows = rows_of(parameters, first);
        at::Tensor bounds = applies ? bounds_of(*model_, parameters.to(discretisation_.options()))
                                    : at::full({parameters.size(0), 1 + count(problem.quantities)},
                                               NAN, at::kDouble);
        if (applies && (is_picked || iterates)) {
            bounds = raised_to_estimates(bounds, problem, rows,
                                         rows.at("iterations") >= (is_picked ? 0 : 1));
        }
        add_bounds(rows, problem, bounds);
        return rows;
    };
    return source;
}

bool Evaluator::serves_family(const CaseTable& extremes) const {
    const Parameters& parameters = discretisation_.problem().parameters;
    for (int i = 0; i < count(parameters); ++i) {
        const Parameter& parameter = parameters[i];
        const double slack =
            parameter.function ? family_deviations * parameter.function->deviation() : 0;
        if (!parameter.shapes &&
            (extremes.values[i] < parameter.low - slack ||
             extremes.values[extremes.parameters + i] > parameter.high + slack)) {
            return false;
        }
    }
    return fit_ == Fit::to_family;
}

const Evaluator::Family& Evaluator::family() {
    if (family_) {
        return *family_;
    }
    Family found{draw_cases(discretisation_.problem().parameters, Draws(0, Purpose::sample), 0,
                            std::min(max_trial_cases, discretisation_.cases_at_once()))};
    try {
        found.may_be_indefinite = checker_.check(found.typical).may_be_indefinite;
    } catch (const InputError&) {
        found.may_be_indefinite.reset(); // The cases that were asked for are sound.
    }
    return family_.emplace(std::move(found));
}

Solver Evaluator::solver_for(const Cases& cases, const Screening& found, double solves) {
    const auto fitted_to = [&](const CaseTable& typical, bool may_be_indefinite, double number) {
        return make_solver(make_system(discretisation_, may_be_indefinite), typical,
                           workload::Solves{typical, number, fit_ == Fit::to_family});
    };
    const std::optional<bool> of_family =
        serves_family(found.extremes) ? family().may_be_indefinite : std::nullopt;
    if (!of_family) {
        return fitted_to(cases.spread(max_trial_cases), found.may_be_indefinite, solves);
    }
    const std::pair kind(*of_family || found.may_be_indefinite, solves >= min_solves_for_trials);
    if (!solvers_.contains(kind)) {
        solvers_.emplace(kind,
                         fitted_to(family().typical, kind.first, kind.second ? many_solves : 1));
    }
    return solvers_.at(kind);
}

RowSource Evaluator::by_galerkin(const Query& query, const Contents& contents,
                                 const Screening& found) {
    if (fit_ == Fit::to_query || !post_processor_.value ||
        !are_same(contents, post_processor_.contents)) {
        post_processor_.contents = contents;
        post_processor_.value = std::make_shared<PostProcessor>(discretisation_, contents);
    }
    const std::shared_ptr<PostProcessor> post_processor = post_processor_.value;
    const Subsample estimated = estimated_cases(query);
    const bool reduces_quadrature = fit_ == Fit::to_query && estimated.all > max_checked_in_full &&
                                    estimated.all >= sparse_subsample * estimated.chosen;
    const auto estimator = std::make_shared<std::optional<Estimator>>();
    const std::map<int, double> of_quantities =
        by_position(discretisation_.problem(), query.tolerance, option_names().tolerance);
    std::int64_t cases_at_once = post_processor->cases_at_once();
    if (estimated.chosen > 0 || query.has_mesh_error() || reduces_quadrature) {
        const Solver solver = solver_for(query.cases, found, static_cast<double>(estimated.chosen));
        std::optional<MeshError> mesh_error;
        if (query.has_mesh_error()) {
            at_place(std::string(query.mesh_error ? option_names().mesh_error
                                                  : option_names().mesh_tolerance),
                     [&] {
                         mesh_error.emplace(solver, query.cases.spread(max_trial_cases),
                                            query.formulas);
                     });
        }
        estimator->emplace(solver, post_processor->quantities(), tolerance_of(query), of_quantities,
                           mesh_error);
        if (reduces_quadrature) {
            const Batch batch =
                discretisation_.batch(query.cases.spread(max_trial_cases)).slice(0, cases_at_once);
            const at::Tensor predictions = predict(batch);
            const auto error =
                solver.solve(batch, predictions, HUGE_VAL).error_estimate.min().item<double>();
            post_processor->reduce_quadrature(
                batch, predictions, std::min(quadrature_error_share * error, max_quadrature_error));
            const bool is_light = discretisation_.backend().device().is_cpu() &&
                                  contents.grid == 0 && !contents.points.defined();
            cases_at_once *= is_light ? predictions_per_solve : 1;
        }
    }
    return {cases_at_once,
            [this, post_processor, estimator, estimated, with_mesh_error = query.has_mesh_error()](
                const at::Tensor& parameters, std::int64_t first) {
                const Batch batch = discretisation_.batch(parameters);
                const std::optional<Estimator>& own = *estimator;
                if (!own || !estimated.is_complete()) {
                    const at::Tensor predictions = predict(batch);
                    State rows = post_processor->rows(batch, predictions);
                    rows.merge(subsample_errors(
                        unknown_errors(discretisation_.problem(), batch.size(), with_mesh_error),
                        own, batch, predictions, estimated, first));
                    return rows;
                }
                Estimator::Answers answers =
                    (*own)(batch, predict_ ? predict(batch) : own->solver().initial_guess(batch));
                State rows = post_processor->rows(batch, answers.coefficients, answers.values);
                rows.merge(answers.errors);
                if (!predict_) {
                    withdraw_failed_values(rows);
                }
                return rows;
            }};
}

RowSource Evaluator::by_explicit_steps(const Query& query, const Integration& integration,
                                       const Contents& contents, const Screening& found) {
    const Problem& problem = discretisation_.problem();
    const auto made_for = [&](const CaseTable& extremes) {
        return std::make_shared<TrajectoryPostProcessor>(
            discretisation_, explicit_rates(problem).value_or(std::vector<Expr>()), integration,
            contents, extremes);
    };
    const CaseTable ranges = ranges_of(problem.parameters);
    const bool is_kept = serves_family(found.extremes) &&
                         (!contents.points.defined() || has_one_time_span(problem, ranges));
    if (is_kept && (!trajectories_.value || !are_same(contents, trajectories_.contents) ||
                    query.tolerance != trajectories_.tolerance)) {
        trajectories_ = {contents, query.tolerance, made_for(ranges)};
    }
    const auto trajectories = is_kept ? trajectories_.value : made_for(found.extremes);
    return {trajectories->cases_at_once(),
            [trajectories](const at::Tensor& parameters, std::int64_t /*first*/) {
                return trajectories->rows(parameters);
            }};
}

RowSource Evaluator::rows_for(const Query& query, const Contents& contents,
                              const Screening& found) {
    warn_of_features(query, found);
    RowSource source = query.integration
                           ? by_explicit_steps(query, *query.integration, contents, found)
                           : by_galerkin(query, contents, found);
    source.cases_at_once = streamed_cases(discretisation_.backend(), source.cases_at_once);
    // The solver's results have the same datasets, so that a program can compare them one by one.
    return with_bounds(std::move(source), query);
}

} // namespace iganet
