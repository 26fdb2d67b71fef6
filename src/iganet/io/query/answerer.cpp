#include "iganet/io/query/answerer.h"

#include "iganet/base/error.h"
#include "iganet/io/query/trajectories.h"
#include "iganet/model/predictor.h"
#include "iganet/physics/ode.h"
#include "iganet/solve/mesh_error.h"
#include "iganet/solve/scouting.h"

namespace iganet {
namespace {

Answerer by_solver(const Discretisation& discretisation, const Model* model, const Query& query,
                   const Contents& contents, bool may_be_indefinite) {
    const auto reporter = std::make_shared<const Reporter>(discretisation, contents);
    const double tolerance = tolerance_of(query, model);
    const CaseTable typical = query.cases.spread(most_scouts);
    const auto solver = std::make_shared<Solver>(discretisation, typical, may_be_indefinite);
    scout_for_references(*solver, typical, static_cast<double>(query.cases.size()));
    const auto mesh_error = at_place("--mesh-error", [&] {
        return query.mesh_error ? std::make_shared<const MeshError>(
                                      *solver, typical, may_be_indefinite, query.formulas)
                                : nullptr;
    });
    const Predictor predict = model != nullptr ? predictor_for(*model, discretisation) : nullptr;
    return {reporter->cases_at_once(), [=](const at::Tensor& parameters) {
                const Batch batch = solver->discretisation().batch(parameters);
                const at::Tensor start =
                    predict ? predict(batch, solver->lift()) : solver->first_guess(batch);
                const Answers answers = solver->solve(batch, start, tolerance);
                State rows = reporter->rows(batch, answers);
                if (mesh_error) {
                    rows["mesh_error"] = (*mesh_error)(batch, answers.coefficients);
                }
                return rows;
            }};
}

Answerer by_integrator(const Discretisation& discretisation, const CaseTable& extremes,
                       const Integration& integration, const Contents& contents) {
    const auto reporter = std::make_shared<const TrajectoryReporter>(
        discretisation, explicit_rates(discretisation.problem()).value_or(std::vector<Expr>()),
        integration, contents, extremes);
    return {reporter->cases_at_once(),
            [reporter](const at::Tensor& parameters) { return reporter->rows(parameters); }};
}

} // namespace

double tolerance_of(const Query& query, const Model* model) {
    return query.tolerance.value_or(model != nullptr || query.integration ? HUGE_VAL
                                                                          : default_tolerance);
}

Answerer answerer_for(const Discretisation& discretisation, const Model* model, const Query& query,
                      const Contents& contents, const Survey& found) {
    Answerer answerer =
        query.integration
            ? by_integrator(discretisation, found.extremes, *query.integration, contents)
            : by_solver(discretisation, model, query, contents, found.may_be_indefinite);
    answerer.cases_at_once = streamed_cases(discretisation.backend(), answerer.cases_at_once);
    return answerer;
}

} // namespace iganet
