#include "iganet/solve/mesh_error.h"

#include "iganet/operator/transfer.h"

namespace iganet {

MeshError::MeshError(const Solver& solver, const CaseTable& typical, bool may_be_indefinite)
    : coarse_(&solver),
      fine_(solver.discretisation().for_problem(solver.discretisation().problem().refined()),
            typical, may_be_indefinite),
      free_(free_coefficients(fine_.discretisation())) {}

at::Tensor MeshError::refined(const at::Tensor& coefficients) const {
    const Discretisation& from = coarse_->discretisation();
    const Discretisation& to = fine_.discretisation();
    at::Tensor result;
    for (int patch = 0; patch < count(from.problem().geometry.patches); ++patch) {
        for (int field = 0; field < count(from.problem().fields); ++field) {
            const BasisChange change(from.space().basis(patch, field),
                                     to.space().basis(patch, field), to.options());
            to.block(patch, field)
                .add(result, to.space().size(),
                     change(from.block(patch, field).take(coefficients)));
        }
    }
    return result;
}

at::Tensor MeshError::operator()(const Batch& batch, const at::Tensor& start) const {
    constexpr double tolerance = 1e-9;
    const Answers coarse = coarse_->solve(batch, start, tolerance);
    const std::int64_t chunk = fine_.discretisation().cases_at_once();
    std::vector<at::Tensor> errors;
    for (std::int64_t first = 0; first < batch.size(); first += chunk) {
        const Batch part = batch.slice(first, chunk);
        const at::Tensor same = refined(coarse.coefficients.slice(0, first, first + chunk));
        const at::Tensor guess = fine_.lift()(part);
        free_.put(guess, free_.take(same));
        fine_.lift().ties().project(guess);
        const Answers fine = coarse_->references() ? fine_.solve_directly(part, guess, tolerance)
                                                   : fine_.solve(part, guess, tolerance);
        errors.push_back(fine_.norm()
                             .ratio(part, fine.coefficients - same, fine.coefficients)
                             .maximum(fine.error_estimate));
    }
    return at::cat(errors).maximum(coarse.error_estimate);
}

} // namespace iganet
