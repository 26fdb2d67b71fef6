#include "iganet/train/solved_cases.h"

#include <fmt/format.h>

#include "iganet/base/error.h"

namespace iganet {

SolvedCases::SolvedCases(const Solver& solver, const Inspector& inspector, CaseTable table)
    : solver_(&solver), table_(std::move(table)), batch_(solver.discretisation().batch(table_)),
      lifted_(solver.lift()(batch_)) {
    inspector.inspect(table_);
    solutions_ = in_chunks(lifted_, [&](const Batch& batch, const at::Tensor&) {
        const Answers answers = solver.solve(batch, solver.first_guess(batch), 1e-10);
        // Rounding may stop an ill-conditioned case short of the tolerance, and do no harm.
        const at::Tensor converged = answers.error_estimate < 1e-6;
        if (const auto row = first_row(converged.logical_not())) {
            const at::Tensor values = batch.parameters[*row];
            const Problem& problem = solver.discretisation().problem();
            throw RunError(fmt::format(
                "the solver does not converge{}; the problem may have no solution there, be nearly "
                "singular, or need more {}",
                for_case(problem.parameters, to_vector(values)),
                problem.is_ode() ? "time.elements" : "elements"));
        }
        return answers.coefficients;
    });
    norms_ = in_chunks(solutions_, std::bind_front(&Norm::reference, &solver.norm()));
    units_ = solver.units(solutions_);
}

at::Tensor SolvedCases::predictions(const Model& model, std::int64_t cases) const {
    return in_chunks(lifted_.slice(0, 0, cases), [&](const Batch& batch, const at::Tensor& lifted) {
        return model.predict(batch.parameters, lifted.clone());
    });
}

at::Tensor SolvedCases::errors(const at::Tensor& coefficients) const {
    return on_host(relative(in_chunks(coefficients - solutions_.slice(0, 0, coefficients.size(0)),
                                      std::cref(solver_->norm())),
                            norms_.slice(0, 0, coefficients.size(0)))
                       .amax(1));
}

at::Tensor SolvedCases::in_chunks(
    const at::Tensor& rows,
    const std::function<at::Tensor(const Batch&, const at::Tensor&)>& work) const {
    const std::int64_t chunk = solver_->discretisation().cases_at_once();
    std::vector<at::Tensor> parts;
    for (std::int64_t first = 0; first < rows.size(0); first += chunk) {
        const at::Tensor part = rows.slice(0, first, first + chunk);
        parts.push_back(work(batch_.slice(first, part.size(0)), part));
    }
    return at::cat(parts);
}

} // namespace iganet
