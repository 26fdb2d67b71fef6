#include "iganet/solve/mesh_error.h"

#include "iganet/solve/strategy.h"

namespace iganet {
namespace {

/// Of both solves, and so the least error of a mesh that can be seen.
constexpr double mesh_solve_tolerance = 1e-9;
/// Only so many of the typical cases are refined, as a solver is fitted to no more.
constexpr std::int64_t refined_cases = 8;

} // namespace

MeshError::MeshError(Solver solver, const CaseTable& typical, FunctionFormulas formulas)
    : coarse_(std::move(solver)), formulas_(std::move(formulas)), fine_(make_fine_solver(typical)),
      change_(coarse_.discretisation(), fine_.discretisation()) {}

Solver MeshError::make_fine_solver(const CaseTable& typical) const {
    const Problem& problem = coarse_.discretisation().problem();
    const Discretisation fine = coarse_.discretisation().for_problem(problem.refined());
    const CaseTable few = to_table(to_tensor(typical, at::kCPU).slice(0, 0, refined_cases));
    return make_solver(make_system(fine, !coarse_.system().is_definite()),
                       convert_cases(few, problem, fine.problem(), formulas_),
                       workload::Refinement{&coarse_})
        .logged_as("refined");
}

at::Tensor MeshError::operator()(const Batch& batch, const at::Tensor& start) const {
    const SolveResult coarse = coarse_.solve(batch, start, mesh_solve_tolerance);
    const Discretisation& space = fine_.discretisation();
    const std::int64_t chunk = space.cases_at_once();
    std::vector<at::Tensor> errors;
    for (std::int64_t first = 0; first < batch.size(); first += chunk) {
        const Batch part = space.batch(convert_cases(to_table(batch.slice(first, chunk).parameters),
                                                     coarse_.discretisation().problem(),
                                                     space.problem(), formulas_));
        const at::Tensor same = change_(coarse.coefficients.slice(0, first, first + chunk));
        const SolveResult fine =
            fine_.solve(part, change_.admissible(same, fine_.lift(), part), mesh_solve_tolerance);
        errors.push_back(fine_.norm()
                             .ratio(part, fine.coefficients - same, fine.coefficients)
                             .maximum(fine.error_estimate));
    }
    return at::cat(errors).maximum(coarse.error_estimate);
}

} // namespace iganet
