#include "iganet/query/evaluator.h"

#include "iganet/base/error.h"
#include "iganet/physics/ode.h"
#include "iganet/solve/mesh_error.h"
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

/// What gives a case its errors.
struct Estimators {
    std::optional<Solver> solver;
    std::optional<MeshError> mesh_error;
};

/// Adds the errors of the `estimated` cases to the rows of predictions from the case `first` on.
void add_subsample_errors(State& rows, const Estimators& estimators, const Batch& batch,
                          const at::Tensor& predictions, const Subsample& estimated,
                          std::int64_t first) {
    const at::Tensor unknown = at::full({batch.size()}, NAN, at::kDouble);
    const at::Tensor flags = at::zeros({batch.size()}, at::kByte);
    std::vector<std::int64_t> chosen;
    for (std::int64_t row = 0; row < batch.size(); ++row) {
        if (estimated.contains(first + row)) {
            chosen.push_back(row);
            flags.data_ptr<std::uint8_t>()[row] = 1;
        }
    }
    rows["estimated"] = flags;
    rows["iterations"] = at::zeros({batch.size()}, at::kLong);
    rows["error_estimate"] = unknown;
    if (estimators.mesh_error) {
        rows["mesh_error"] = unknown;
    }
    if (chosen.empty() || !estimators.solver) {
        return;
    }
    const at::Tensor places = to_indices(chosen, at::kCPU);
    const auto pick = [&](const at::Tensor& all) {
        return all.index_select(0, places.to(all.device()));
    };
    const Batch few = estimators.solver->discretisation().batch(pick(batch.parameters));
    rows["error_estimate"] = unknown.index_copy(
        0, places,
        on_host(estimators.solver->solve(few, pick(predictions), HUGE_VAL).error_estimate));
    if (estimators.mesh_error) {
        rows["mesh_error"] = unknown.index_copy(
            0, places, on_host((*estimators.mesh_error)(few, pick(predictions))));
    }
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
    : discretisation_(std::move(discretisation)), fit_(fit), checker_(discretisation_) {
    if (model != nullptr) {
        predict_ = [predictor = predictor_for(*model, discretisation_),
                    lift = Lift(discretisation_)](const Batch& batch) {
            return predictor(batch, lift);
        };
    }
}

double Evaluator::tolerance_of(const Query& query) const {
    return query.tolerance.value_or(predict_ || query.integration ? HUGE_VAL : default_tolerance);
}

Subsample Evaluator::estimated_cases(const Query& query) const {
    const std::int64_t all = query.cases.size();
    if (!predict_ || query.tolerance) {
        return {all, all};
    }
    return {std::min(all,
                     query.estimates.value_or(all > max_checked_in_full ? default_subsample : all)),
            all};
}

Screening Evaluator::screen(const Query& query, const Ranks& ranks,
                            const std::function<void()>& between) const {
    // Training has checked the family, but not the functions and shapes that a user puts in.
    const Parameters& parameters = discretisation_.problem().parameters;
    const bool is_familiar = query.formulas.empty() && shapes_of(parameters) == nullptr &&
                             (query.is_sample || count_functions(parameters) == 0);
    return screen_cases(discretisation_, checker_, query.cases,
                        is_familiar ? estimated_cases(query) : Subsample(), ranks, between);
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
        post_processor_ = {
            contents, {}, std::make_shared<PostProcessor>(discretisation_, contents)};
    }
    const std::shared_ptr<PostProcessor> post_processor = post_processor_.value;
    const Subsample estimated = estimated_cases(query);
    const bool reduces_quadrature = fit_ == Fit::to_query && estimated.all > max_checked_in_full &&
                                    estimated.all >= sparse_subsample * estimated.chosen;
    const auto estimators = std::make_shared<Estimators>();
    std::int64_t cases_at_once = post_processor->cases_at_once();
    if (estimated.chosen > 0 || query.mesh_error || reduces_quadrature) {
        const Solver& solver = estimators->solver.emplace(
            solver_for(query.cases, found, static_cast<double>(estimated.chosen)));
        if (query.mesh_error) {
            at_place("--mesh-error", [&] {
                estimators->mesh_error.emplace(solver, query.cases.spread(max_trial_cases),
                                               query.formulas);
            });
        }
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
            [this, post_processor, estimators, estimated,
             tolerance = tolerance_of(query)](const at::Tensor& parameters, std::int64_t first) {
                const Batch batch = discretisation_.batch(parameters);
                const auto& [solver, mesh_error] = *estimators;
                if (!solver || !estimated.is_complete()) {
                    const at::Tensor predictions = predict(batch);
                    State rows = post_processor->rows(batch, {.coefficients = predictions});
                    add_subsample_errors(rows, *estimators, batch, predictions, estimated, first);
                    return rows;
                }
                const SolveResult result = solver->solve(
                    batch, predict_ ? predict(batch) : solver->initial_guess(batch), tolerance);
                State rows = post_processor->rows(batch, result);
                if (!predict_) {
                    withdraw_failed_values(rows);
                }
                if (mesh_error) {
                    rows["mesh_error"] = (*mesh_error)(batch, result.coefficients);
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
    RowSource source = query.integration
                           ? by_explicit_steps(query, *query.integration, contents, found)
                           : by_galerkin(query, contents, found);
    source.cases_at_once = streamed_cases(discretisation_.backend(), source.cases_at_once);
    return source;
}

} // namespace iganet
