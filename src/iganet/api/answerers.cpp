#include "iganet/api/answerers.h"

#include "iganet/base/error.h"
#include "iganet/query/evaluator.h"
#include "iganet/solve/strategy.h"

namespace iganet::api {
namespace {

/// What scouting takes a long sweep to be.
constexpr double many_solves = 1000;

bool are_same(const Contents& a, const Contents& b) {
    return a.keep == b.keep && a.grid == b.grid && a.points.defined() == b.points.defined() &&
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

} // namespace

Answerers::Answerers(Discretisation discretisation, const Model* model)
    : discretisation_(std::move(discretisation)), model_(model), checker_(discretisation_),
      lift_(discretisation_),
      predict_(model != nullptr ? predictor_for(*model, discretisation_) : nullptr),
      typical_(draw_cases(discretisation_.problem().parameters, Draws(0, Purpose::sample), 0,
                          std::min(max_scouts, discretisation_.cases_at_once()))) {}

Screening Answerers::check(const Cases& cases, bool trusting,
                           const std::function<void()>& between) const {
    const std::int64_t chunk =
        streamed_cases(discretisation_.backend(), discretisation_.cases_at_once());
    Screening found;
    for (std::int64_t first = 0; first < cases.size(); first += chunk) {
        const CaseTable table = cases.slice(first, chunk);
        while (found.extremes.cases < 2) {
            found.extremes.append(table.row(0));
        }
        const std::size_t width = table.parameters;
        for (std::size_t i = 0; i < table.values.size(); ++i) {
            double& least = found.extremes.values[i % width];
            double& greatest = found.extremes.values[width + i % width];
            least = std::min(least, table.values[i]);
            greatest = std::max(greatest, table.values[i]);
        }
        if (!trusting || !are_in_family(found.extremes)) {
            found.may_be_indefinite |= checker_.check(table).may_be_indefinite;
        }
        between();
    }
    return found;
}

bool Answerers::are_in_family(const CaseTable& extremes) const {
    const Parameters& parameters = discretisation_.problem().parameters;
    for (int i = 0; i < count(parameters); ++i) {
        const Parameter& parameter = parameters[i];
        const double slack = parameter.function ? 3 * parameter.function->deviation() : 0;
        if (!parameter.shapes &&
            (extremes.values[i] < parameter.low - slack ||
             extremes.values[extremes.parameters + i] > parameter.high + slack)) {
            return false;
        }
    }
    return true;
}

std::optional<bool> Answerers::family_may_be_indefinite() {
    if (!std::exchange(is_family_inspected_, true)) {
        try {
            family_may_be_indefinite_ = checker_.check(typical_).may_be_indefinite;
        } catch (const InputError&) {
            family_may_be_indefinite_.reset(); // The cases that were asked for are sound.
        }
    }
    return family_may_be_indefinite_;
}

std::shared_ptr<const Solver> Answerers::solver(const Cases& cases, const Screening& found) {
    const auto fitted_to = [&](const CaseTable& typical, bool may_be_indefinite, double solves) {
        const auto made = std::make_shared<Solver>(discretisation_, typical, may_be_indefinite);
        scout_for_references(*made, typical, solves);
        return made;
    };
    const std::optional<bool> of_family =
        are_in_family(found.extremes) ? family_may_be_indefinite() : std::nullopt;
    if (!of_family) {
        return fitted_to(cases.spread(max_scouts), found.may_be_indefinite,
                         static_cast<double>(cases.size()));
    }
    const bool may_be_indefinite = *of_family || found.may_be_indefinite;
    const bool are_many = cases.size() >= 2 * max_scouts;
    auto& kept = solvers_[{may_be_indefinite, are_many}];
    if (!kept) {
        kept = fitted_to(typical_, may_be_indefinite, are_many ? many_solves : 1);
    }
    return kept;
}

Answerer Answerers::integrator(const Query& query, const Contents& contents,
                               const Screening& found) {
    const Problem& problem = discretisation_.problem();
    const Screening family{.extremes = ranges_of(problem.parameters)};
    if (!are_in_family(found.extremes) ||
        (contents.points.defined() && !has_one_time_span(problem, family.extremes))) {
        return answerer_for(discretisation_, nullptr, query, contents, found);
    }
    if (!integrator_.rows || !are_same(contents, integrated_) ||
        query.tolerance != integrator_tolerance_) {
        integrator_ = answerer_for(discretisation_, nullptr, query, contents, family);
        integrated_ = contents;
        integrator_tolerance_ = query.tolerance;
    }
    return integrator_;
}

Answerer Answerers::for_query(const Query& query, const Contents& contents, const Screening& found,
                              bool estimate) {
    if (query.integration) {
        return integrator(query, contents, found);
    }
    if (!reporter_ || !are_same(contents, reported_)) {
        reporter_ = std::make_shared<const PostProcessor>(discretisation_, contents);
        reported_ = contents;
    }
    const auto reports = reporter_;
    const auto improver = estimate ? solver(query.cases, found) : nullptr;
    return {streamed_cases(discretisation_.backend(), reports->cases_at_once()),
            [=, this, tolerance = tolerance_of(query, model_)](const at::Tensor& parameters,
                                                               std::int64_t) {
                const Batch batch = discretisation_.batch(parameters);
                const at::Tensor start =
                    predict_ ? predict_(batch, lift_) : improver->initial_guess(batch);
                if (improver) {
                    return reports->rows(batch, improver->solve(batch, start, tolerance));
                }
                State rows = reports->rows(batch, {.coefficients = start});
                rows.erase("error_estimate");
                rows.erase("iterations");
                return rows;
            }};
}

} // namespace iganet::api
