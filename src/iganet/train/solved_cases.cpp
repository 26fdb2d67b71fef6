#include "iganet/train/solved_cases.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/train/exchange.h"

namespace iganet {
namespace {

constexpr double solved_tolerance = 1e-10;
/// Rounding may stop an ill-conditioned case short of the tolerance, and up to this does no harm.
constexpr double harmless_error = 1e-6;
/// A field has an offset that training must look past if its rise is a smaller share of it: in all
/// cases, or in most.
constexpr double offset_rise_in_all = 0.5;
constexpr double offset_rise_in_most = 0.1;

} // namespace

SolvedCases::SolvedCases(Solver solver, const CaseChecker& checker, CaseTable table,
                         const Ranks& ranks)
    : solver_(std::move(solver)), table_(std::move(table)),
      batch_(solver_.discretisation().batch(table_)), lifted_(solver_.lift()(batch_)),
      solutions_(lifted_.new_zeros(lifted_.sizes())) {
    ranks.together([&] {
        if (const Ranks::Share own = ranks.share(table_.cases); own.size > 0) {
            checker.check(to_table(batch_.parameters.narrow(0, own.first, own.size)));
            const at::Tensor rows = solutions_.narrow(0, own.first, own.size);
            rows.copy_(in_chunks(
                rows, [&](const Batch& batch, const at::Tensor&) { return solve(batch); },
                own.first));
        }
    });
    sum_over(ranks, solutions_);
    norms_ = in_chunks(solutions_, std::bind_front(&Norm::rise, &solver_.norm()));
    const at::Tensor plain =
        in_chunks(solutions_, std::bind_front(&Norm::reference, &solver_.norm()));
    const at::Tensor shares = quotient(norms_, plain).masked_fill(plain == 0, 1);
    has_offsets_ = any_of((shares.amax(0) < offset_rise_in_all) |
                          (std::get<0>(shares.median(0)) < offset_rise_in_most));
    rises_ = !has_offsets_ ? solutions_
                           : in_chunks(solutions_, [&](const Batch& batch, const at::Tensor& own) {
                                 const Levels& levels = solver_.norm().levels();
                                 return own - levels.spread(levels(batch, own));
                             });
    units_ = solver_.krylov().units(rises_);
}

at::Tensor SolvedCases::solve(const Batch& batch) const {
    const SolveResult answers =
        solver_.solve(batch, solver_.initial_guess(batch), solved_tolerance);
    const at::Tensor converged = answers.error_estimate < harmless_error;
    if (const auto row = first_row(converged.logical_not())) {
        const Problem& problem = solver_.discretisation().problem();
        throw RunError(fmt::format(
            "the solver does not converge{}; the problem may have no solution there, be nearly "
            "singular, or need more {}",
            for_case(problem.parameters, to_vector(batch.parameters[*row])),
            problem.is_ode() ? "time.elements" : "elements"));
    }
    return answers.coefficients;
}

at::Tensor SolvedCases::predictions(const Model& model, std::int64_t cases) const {
    return predictions(model, Ranks::Share{0, cases});
}

at::Tensor SolvedCases::predictions(const Model& model, const Ranks::Share& share) const {
    return in_chunks(
        lifted_.slice(0, share.first, share.first + share.size),
        [&](const Batch& batch, const at::Tensor& lifted) {
            return model.predict(batch.parameters, lifted.clone());
        },
        share.first);
}

at::Tensor SolvedCases::errors(const at::Tensor& coefficients, std::int64_t first) const {
    const std::int64_t cases = coefficients.size(0);
    return on_host(relative(in_chunks(coefficients - solutions_.narrow(0, first, cases),
                                      std::cref(solver_.norm()), first),
                            norms_.narrow(0, first, cases))
                       .amax(1));
}

at::Tensor SolvedCases::errors(const Model& model, const Ranks& ranks) const {
    const at::Tensor all = at::zeros({table_.cases}, at::kDouble);
    if (const Ranks::Share own = ranks.share(table_.cases); own.size > 0) {
        all.narrow(0, own.first, own.size).copy_(errors(predictions(model, own), own.first));
    }
    sum_over(ranks, all);
    return all;
}

at::Tensor SolvedCases::in_chunks(const at::Tensor& rows, const Work& work,
                                  std::int64_t first) const {
    std::vector<at::Tensor> parts;
    for (const at::Tensor& part : rows.split(solver_.discretisation().cases_at_once())) {
        parts.push_back(work(batch_.slice(first, part.size(0)), part));
        first += part.size(0);
    }
    return at::cat(parts);
}

} // namespace iganet
