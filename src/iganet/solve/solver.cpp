#include "iganet/solve/solver.h"

#include <cmath>

#include "iganet/operator/transfer.h"
#include "iganet/physics/ode.h"
#include "iganet/solve/newton.h"

namespace iganet {
namespace {

constexpr int max_krylov_steps = 3000;
constexpr int max_rounds = 12;

Batch first_few(const Discretisation& discretisation, const CaseTable& typical) {
    const auto cases =
        static_cast<std::int64_t>(std::clamp(2e8 / discretisation.bytes_per_case(), 1.0, 8.0));
    return discretisation.batch(to_tensor(typical, at::kCPU).slice(0, 0, cases));
}

/// Goes on until the correction is known well enough to be an error estimate and, if that error is
/// above the tolerance, until it brings the error below.
StoppingCriterion until_accurate(int max_steps, const at::Tensor& coefficients,
                                 const at::Tensor& active, double tolerance, double reduction) {
    return {max_steps, [=, initial = at::Tensor()](int step, const at::Tensor& residual,
                                                   const at::Tensor& x) mutable {
                const at::Tensor left = length(residual);
                if (step == 0) {
                    initial = left;
                    return active.unsqueeze(1) & (left > 0);
                }
                // The residual understates the error by up to the condition number, which grows
                // as the square of the steps that a given reduction takes.
                const at::Tensor bound = left * (1 + step * step / 16.0);
                const at::Tensor change = length(x);
                at::Tensor unsure = bound > reduction * initial.minimum(change);
                if (std::isfinite(tolerance)) {
                    const at::Tensor allowed = tolerance * length(coefficients - x);
                    unsure |= (change > allowed) & (bound > 0.5 * allowed);
                }
                return unsure & (left > 1e-14 * initial);
            }};
}

} // namespace

Solver::Solver(const Discretisation& discretisation, const CaseTable& typical,
               bool may_be_indefinite, Precision products, Scaling scaling)
    : operator_(discretisation), lift_(discretisation),
      typical_(first_few(discretisation, typical)), linear_(discretisation.problem().is_linear()),
      definite_(!may_be_indefinite),
      products_(is_reduced(products) && discretisation.type() == at::kFloat
                    ? products
                    : full_precision(discretisation.type())),
      scaling_(scaling) {}

void Solver::use(const std::optional<References>& references) {
    references_ =
        references ? std::optional(references->in_type(discretisation().type())) : std::nullopt;
}

const BlockTridiagonalLU& Solver::slabs() const {
    return slabs_ ? *slabs_ : slabs_.emplace(operator_, lift_.linear_constraints());
}

LinearMap Solver::preconditioner_at(const Linearisation& jacobian) const {
    return references_ ? references_->bind(slabs(), jacobian) : diagonalisation_at(jacobian);
}

LinearMap Solver::inverse_at(const Linearisation& jacobian) const {
    return std::bind_front(&BlockTridiagonalLU::solve, &slabs(),
                           slabs().factor(jacobian, diagonalisation_at(jacobian)));
}

LinearMap Solver::diagonalisation_at(const Linearisation& jacobian) const {
    if (!preconditioner_) {
        preconditioner_.emplace(operator_, lift_.linear_constraints().shared_dofs(), typical_,
                                initial_guess(typical_),
                                FastDiagonalisation::Options{products_, definite_, scaling_});
    }
    return preconditioner_->bind(jacobian);
}

const Norm& Solver::norm() const {
    return norm_ ? *norm_ : norm_.emplace(discretisation(), field_scales());
}

const std::optional<FieldScales>& Solver::field_scales() const {
    if (!field_sizes_ && discretisation().space().fields().size() > 1) {
        const Linearisation jacobian = operator_.linearise(typical_, initial_guess(typical_));
        const LinearMap inverse = diagonalisation_at(jacobian);
        field_sizes_.emplace(discretisation(), typical_.size(),
                             [&](const at::Tensor& direction, const at::Tensor& rows) {
                                 return inverse(operator_.apply(jacobian, direction) * rows);
                             });
    }
    return field_sizes_;
}

at::Tensor Solver::units(const at::Tensor& coefficients) const {
    const auto& sizes = field_scales();
    return sizes ? sizes->units(sizes->of(coefficients))
                 : coefficients.new_ones({coefficients.size(0), 1});
}

const Solver& Solver::extension() const {
    if (!extension_) {
        extension_ = std::make_shared<Solver>(
            discretisation().for_problem(discretisation().problem().harmonic_extension()),
            to_table(typical_.parameters), false, Precision::float64, scaling_);
    }
    return *extension_;
}

at::Tensor Solver::spread_data(const Batch& batch) const {
    const at::Tensor data = lift_(batch);
    const bool all_zero = std::ranges::all_of(
        discretisation().problem().constraints, [](const Constraint& constraint) {
            return constraint.value.is(0) && constraint.slope.value_or(0).is(0);
        });
    return all_zero ? data : data + extension().correction(batch, data, 4);
}

at::Tensor Solver::initial_guess(const Batch& batch) const {
    if (linear_) {
        return lift_(batch);
    }
    at::Tensor guess = extension().solve(batch, lift_(batch), 1e-4).coefficients;
    const Problem& problem = discretisation().problem();
    if (const auto rates = ensemble_ ? std::nullopt : explicit_rates(problem)) {
        ensemble_.emplace(problem, *rates, discretisation().backend(), Integration());
    }
    if (ensemble_) {
        const KnotVector& time = discretisation().space().mesh(0).back();
        const at::Tensor states =
            ensemble_->run(batch.parameters, time.greville_points(), 1, 1e-6).states;
        const at::Tensor traced = states.mT()
                                      .matmul(interpolation_matrix(time).t().to(states.device()))
                                      .flatten(1)
                                      .to(guess.options());
        guess = at::where(traced.isfinite().all(1, true), traced, guess);
    }
    return references_ ? references_->improved(slabs(), batch, guess) : guess;
}

Linearisation Solver::linearise(const Batch& batch, const at::Tensor& coefficients) const {
    Linearisation jacobian = operator_.linearise(batch, coefficients);
    lift_.linear_constraints().make_compatible(batch, jacobian.residual);
    // The fluxes across an interface cancel; left apart, they would drown a small residual.
    lift_.linear_constraints().shared_dofs().average(jacobian.residual);
    return jacobian;
}

at::Tensor Solver::correction(const Batch& batch, const at::Tensor& coefficients, int steps) const {
    return LinearSystem(*this, linearise(batch, coefficients), coefficients)
        .solve({steps})
        .x.neg_();
}

SolveResult Solver::solve(const Batch& batch, const at::Tensor& start, double tolerance) const {
    const bool is_last = slabs().cases_at_once() == 0;
    const double patience = std::clamp<double>(
        slabs().factor_cost() / (references_ ? slabs().solve_cost() : 1), 100, max_krylov_steps);
    SolveResult answers =
        attempt(batch, start, tolerance,
                {false, is_last ? max_krylov_steps : static_cast<int>(patience), is_last});
    const at::Tensor rows = answers.error_estimate.isnan().nonzero().flatten();
    if (is_last || rows.size(0) == 0) {
        return answers;
    }
    const SolveResult again =
        solve_directly(discretisation().batch(batch.parameters.index_select(0, rows)),
                       start.index_select(0, rows), tolerance);
    return {answers.coefficients.index_copy(0, rows, again.coefficients),
            answers.error_estimate.index_copy(0, rows, again.error_estimate),
            answers.iterations.index_copy(0, rows, again.iterations)};
}

SolveResult Solver::solve_directly(const Batch& batch, const at::Tensor& start,
                                   double tolerance) const {
    const std::int64_t together = slabs().cases_at_once();
    if (together == 0) {
        return solve(batch, start, tolerance);
    }
    std::array<std::vector<at::Tensor>, 3> parts;
    for (std::int64_t first = 0; first < batch.size(); first += together) {
        const SolveResult answers =
            attempt(batch.slice(first, together), start.slice(0, first, first + together),
                    tolerance, {true, 30});
        parts[0].push_back(answers.coefficients);
        parts[1].push_back(answers.error_estimate);
        parts[2].push_back(answers.iterations);
    }
    return {at::cat(parts[0]), at::cat(parts[1]), at::cat(parts[2])};
}

SolveResult Solver::attempt(const Batch& batch, const at::Tensor& start, double tolerance,
                            const Attempt& how) const {
    return linear_ ? solve_linear(batch, start, tolerance, how)
                   : Newton(*this, batch, how).solve(start, tolerance);
}

SolveResult Solver::solve_linear(const Batch& batch, const at::Tensor& start, double tolerance,
                                 const Attempt& how) const {
    const auto options = start.options();
    SolveResult answers{start, at::full({batch.size()}, HUGE_VAL, options),
                        at::zeros({batch.size()}, options.dtype(at::kLong))};
    at::Tensor active = at::ones({batch.size()}, options.dtype(at::kBool));
    // Without symmetry and definiteness, a few lucky steps can hide much of the error.
    const double reduction = is_positive() ? 2e-2 : 3e-4;
    LinearMap inverse;
    // Each round measures the error of the present coefficients, and replaces only those that miss
    // the tolerance. So an estimate always belongs to the coefficients that it comes back with.
    for (int round = 0;; ++round) {
        const Linearisation jacobian = linearise(batch, answers.coefficients);
        if (how.direct && round == 0) {
            inverse = inverse_at(jacobian);
        }
        const LinearSystem system(*this, jacobian, answers.coefficients, inverse);
        const KrylovResult step = system.solve(until_accurate(
            how.max_steps, system.in_units(answers.coefficients), active, tolerance, reduction));
        at::Tensor better = answers.coefficients - step.x;
        const at::Tensor estimate = norm().ratio(batch, step.x, better);
        const at::Tensor lost = step.unfinished.squeeze(1);
        const at::Tensor stuck = estimate > 0.5 * answers.error_estimate;
        answers.error_estimate =
            at::where(active, estimate.masked_fill(lost, NAN), answers.error_estimate);
        active &= ((estimate <= tolerance).logical_not() | lost) & std::isfinite(tolerance);
        if (round >= 3) {
            active &= (stuck | lost).logical_not();
        } else if (!how.is_last) {
            active &= lost.logical_not();
        }
        if (round + 1 == max_rounds || !any_of(active)) {
            return answers;
        }
        if (round == 0) {
            // No iteration reaches a solution that is zero to a relative tolerance, but the bare
            // Dirichlet data do. They are the better start wherever this one was far too large.
            const at::Tensor afresh = (estimate < 1e6).logical_not();
            better = at::where(afresh.unsqueeze(1), lift_(batch), better);
        }
        answers.coefficients = at::where(active.unsqueeze(1), better, answers.coefficients);
        answers.iterations += step.steps.squeeze(1) * active;
    }
}

} // namespace iganet
