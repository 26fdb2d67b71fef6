#include "iganet/solve/mesh_error.h"

namespace iganet {

MeshError::MeshError(const Solver& solver, const CaseTable& typical, bool may_be_indefinite,
                     FunctionFormulas formulas)
    : coarse_(&solver), formulas_(std::move(formulas)),
      space_(solver.discretisation().for_problem(solver.discretisation().problem().refined())),
      fine_(space_, refined(to_table(to_tensor(typical, at::kCPU).slice(0, 0, 8))),
            may_be_indefinite),
      change_(solver.discretisation(), space_) {}

CaseTable MeshError::refined(const CaseTable& cases) const {
    return convert_cases(cases, coarse_->discretisation().problem(), space_.problem(), formulas_);
}

at::Tensor MeshError::operator()(const Batch& batch, const at::Tensor& start) const {
    constexpr double tolerance = 1e-9;
    const SolveResult coarse = coarse_->solve(batch, start, tolerance);
    const std::int64_t chunk = fine_.discretisation().cases_at_once();
    std::vector<at::Tensor> errors;
    for (std::int64_t first = 0; first < batch.size(); first += chunk) {
        const Batch part = space_.batch(refined(to_table(batch.slice(first, chunk).parameters)));
        const at::Tensor same = change_(coarse.coefficients.slice(0, first, first + chunk));
        const at::Tensor guess = change_.admissible(same, fine_.lift(), part);
        const SolveResult fine = coarse_->references()
                                     ? fine_.solve_directly(part, guess, tolerance)
                                     : fine_.solve(part, guess, tolerance);
        errors.push_back(fine_.norm()
                             .ratio(part, fine.coefficients - same, fine.coefficients)
                             .maximum(fine.error_estimate));
    }
    return at::cat(errors).maximum(coarse.error_estimate);
}

} // namespace iganet
