#include "iganet/solve/solver.h"

#include <cmath>

#include "iganet/solve/newton.h"

namespace iganet {
namespace {

constexpr int most_steps = 3000;
/// Each of many Newton steps may take them, and a Jacobian that needs more is nearly singular.
constexpr int most_newton_steps = 750;
constexpr int most_rounds = 12;

Batch first_few(const Discretisation& discretisation, const CaseTable& typical) {
    const auto cases =
        static_cast<std::int64_t>(std::clamp(2e8 / discretisation.bytes_per_case(), 1.0, 8.0));
    return discretisation.batch(to_tensor(typical, at::kCPU).slice(0, 0, cases));
}

/// Goes on until the correction is known well enough to be an error estimate and, if that error is
/// above the tolerance, until it brings the error below.
StopRule stop_rule(const at::Tensor& coefficients, const at::Tensor& active, double tolerance,
                   double reduction) {
    return {most_steps, [=, initial = at::Tensor()](int step, const at::Tensor& residual,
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
               bool may_be_indefinite, Precision products)
    : operator_(discretisation), lift_(discretisation),
      typical_(first_few(discretisation, typical)),
      extension_(discretisation.problem().is_linear()
                     ? nullptr
                     : std::make_shared<Solver>(discretisation.for_problem(
                                                    discretisation.problem().harmonic_extension()),
                                                typical, false)),
      definite_(!may_be_indefinite),
      products_(is_reduced(products) && discretisation.type() == at::kFloat
                    ? products
                    : full_precision(discretisation.type())) {}

const FastDiagonalisation& Solver::preconditioner() const {
    return preconditioner_
               ? *preconditioner_
               : preconditioner_.emplace(operator_, typical_, first_guess(typical_), products_);
}

const Norm& Solver::norm() const { return norm_ ? *norm_ : norm_.emplace(discretisation()); }

at::Tensor Solver::first_guess(const Batch& batch) const {
    return extension_ ? extension_->solve(batch, lift_(batch), 1e-4).coefficients : lift_(batch);
}

KrylovResult Solver::rough_step(const Linearisation& jacobian, const at::Tensor& active) const {
    StopRule stop = stop_rule({}, active, HUGE_VAL, 1e-3);
    stop.most_steps = most_newton_steps;
    return krylov(jacobian, stop);
}

KrylovResult Solver::krylov(const Linearisation& jacobian, const StopRule& stop) const {
    const LinearMap a = [&](const at::Tensor& direction) {
        return operator_.apply(jacobian, direction);
    };
    const LinearMap inverse = preconditioner_at(jacobian);
    if (is_positive()) {
        return conjugate_gradients(a, inverse, jacobian.residual, stop);
    }
    const double room = discretisation().backend().memory() / 16 /
                        static_cast<double>(2 * jacobian.residual.nbytes());
    return conjugate_residuals(a, inverse, jacobian.residual, stop,
                               static_cast<int>(std::clamp(room, 8.0, 250.0)));
}

at::Tensor Solver::correction(const Batch& batch, const at::Tensor& coefficients, int steps) const {
    return krylov(operator_.linearise(batch, coefficients), {steps}).x.neg_();
}

Answers Solver::solve(const Batch& batch, const at::Tensor& start, double tolerance) const {
    if (!is_linear()) {
        return Newton(*this, batch).solve(start, tolerance);
    }
    const auto options = start.options();
    Answers answers{start, at::full({batch.size()}, HUGE_VAL, options),
                    at::zeros({batch.size()}, options.dtype(at::kLong))};
    at::Tensor active = at::ones({batch.size()}, options.dtype(at::kBool));
    // Without symmetry and definiteness, a few lucky steps can hide much of the error.
    const double reduction = is_positive() ? 2e-2 : 3e-4;
    // Each round measures the error of the present coefficients, and replaces only those that miss
    // the tolerance. So an estimate always belongs to the coefficients that it comes back with.
    for (int round = 0;; ++round) {
        const KrylovResult step =
            krylov(operator_.linearise(batch, answers.coefficients),
                   stop_rule(answers.coefficients, active, tolerance, reduction));
        at::Tensor better = answers.coefficients - step.x;
        const at::Tensor estimate = norm().ratio(batch, step.x, better);
        const at::Tensor lost = step.unfinished.squeeze(1);
        const at::Tensor stuck = estimate > 0.5 * answers.error_estimate;
        answers.error_estimate =
            at::where(active, estimate.masked_fill(lost, NAN), answers.error_estimate);
        active &= ((estimate <= tolerance).logical_not() | lost) & std::isfinite(tolerance);
        if (round >= 3) {
            active &= (stuck | lost).logical_not();
        }
        if (round + 1 == most_rounds || !any_of(active)) {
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
