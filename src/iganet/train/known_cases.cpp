#include "iganet/train/known_cases.h"

#include "iganet/base/error.h"
#include <ATen/ops/arange.h>
#include <fmt/format.h>

namespace iganet {
namespace {

constexpr std::int64_t verified_cases = 2;
/// An error may be so many times the stated one, and the second number more: a config with its
/// constants folded rounds otherwise.
constexpr double stated_error_slack = 5;
constexpr double unnoticed_error = 1e-7;

} // namespace

void require_solutions(const KnownCases& cases, const Solver& solver) {
    const Discretisation& discretisation = solver.discretisation();
    const Selection free = free_coefficients(discretisation);
    const at::Tensor allowed = stated_error_slack * cases.errors + unnoticed_error;
    // The batch of some rows, their solutions, and those with this problem's Dirichlet data.
    const auto of_rows = [&](const at::Tensor& rows) {
        const Batch batch = discretisation.batch(cases.parameters.index_select(0, rows));
        const at::Tensor given = cases.solutions.index_select(0, rows).to(discretisation.options());
        const at::Tensor start = solver.lift()(batch);
        free.put(start, free.take(given));
        return std::tuple(batch, given, start);
    };
    std::vector<at::Tensor> residuals;
    for (const at::Tensor& rows :
         at::arange(cases.errors.size(0), at::kLong).split(discretisation.cases_at_once())) {
        const auto [batch, given, start] = of_rows(rows);
        const Linearisation jacobian = solver.system().linearise(batch, start);
        const at::Tensor change =
            solver.krylov().preconditioner->set_up(jacobian)(jacobian.residual);
        residuals.push_back(on_host(
            quotient(length(start - change - given), length(given).maximum(length(change)))));
    }
    const at::Tensor suspects = (at::cat(residuals).squeeze(1) / allowed)
                                    .argsort(true, 0, true)
                                    .slice(0, 0, verified_cases);
    for (const at::Tensor& row : suspects.split(1)) {
        const auto [batch, given, start] = of_rows(row);
        const SolveResult result = solver.solve(batch, start, HUGE_VAL);
        const at::Tensor better = result.coefficients - result.error;
        const auto error = solver.norm().ratio(batch, given - better, better).item<double>();
        if (!(error <= allowed.index_select(0, row).item<double>()) ||
            any_of(result.error_estimate.isnan())) {
            throw InputError(fmt::format(
                "{}: these are solutions of another problem: its case{} is off by {:.1e} here, and "
                "the file states {:.1e}. "
                "Solve them again with this config",
                cases.origin,
                for_case(discretisation.problem().parameters, to_vector(batch.parameters)), error,
                cases.errors.index_select(0, row).item<double>()));
        }
    }
}

} // namespace iganet
