#include "iganet/train/calibration.h"

#include <ATen/ops/ones_like.h>

namespace iganet {
namespace {

constexpr std::int64_t trial_cases = 16;

/// In double precision, whatever that of the solver.
at::Tensor corrections(const Solver& solver, const SolvedCases& pilot, const at::Tensor& starts,
                       int steps) {
    return pilot.in_chunks(starts, [&](const Batch& batch, const at::Tensor& start) {
        const Discretisation& discretisation = solver.discretisation();
        return solver
            .correction(discretisation.batch(batch.parameters), start.to(discretisation.options()),
                        steps)
            .to(at::kDouble);
    });
}

/// Smooth splines have few functions for each element, and so need few points in it.
int fewest_points(const KnotVector& axis) {
    const int points = std::max({2, (axis.degree() + 2) / 2, axis.inner_multiplicity() + 1});
    return std::max(points, (3 * axis.size() - 1) / (2 * axis.elements()) + 1);
}

} // namespace

std::vector<std::vector<int>> quadrature_levels(const Discretisation& discretisation) {
    const std::vector<int>& own = discretisation.problem().resolution.quadrature;
    std::vector<std::vector<int>> ladder(3, own);
    for (int axis = 0; axis < count(own); ++axis) {
        int fewest = 0;
        for (int field = 0; field < count(discretisation.space().fields()); ++field) {
            // Second derivatives have larger kernels to keep out.
            const int extra = discretisation.space().fields()[field].needs_c1 ? 1 : 0;
            for (int patch = 0; patch < discretisation.space().patches(); ++patch) {
                fewest = std::max(fewest,
                                  fewest_points(discretisation.space().basis(patch, field)[axis]) +
                                      extra);
            }
        }
        ladder[0][axis] = std::min(own[axis], fewest);
        ladder[1][axis] = std::min(own[axis], ladder[0][axis] + 1);
    }
    ladder.erase(std::ranges::unique(ladder).begin(), ladder.end());
    return ladder;
}

at::Tensor correction_floor(const Solver& solver, const SolvedCases& pilot, int steps) {
    return pilot.lengths(
        corrections(solver, pilot, pilot.solutions().slice(0, 0, trial_cases), steps));
}

bool quadrature_suffices(const at::Tensor& floor, const SolvedCases& pilot, const Model& model) {
    const at::Tensor solutions = pilot.solutions().slice(0, 0, trial_cases);
    const at::Tensor sizes = pilot.lengths(solutions);
    const at::Tensor shift = quotient(floor, sizes);
    const at::Tensor error =
        quotient(pilot.lengths(pilot.predictions(model, trial_cases) - solutions), sizes);
    // Before this is asked again the error falls some ten times, and the two add in squares.
    return shift.mean().item<double>() <= 0.03 * error.mean().item<double>();
}

int choose_correction_steps(const Solver& solver, const at::Tensor& floor, const SolvedCases& pilot,
                            const Model& model) {
    const at::Tensor predictions = pilot.predictions(model, trial_cases);
    const at::Tensor solutions = pilot.solutions().slice(0, 0, trial_cases);
    at::Tensor error = predictions - solutions;
    int reference_steps = 0;
    const at::Tensor noise = 2 * floor;
    // Without symmetry, what a correction misses also turns the gradient aside, which costs more.
    const double allowed = solver.is_positive() ? 0.25 : 0.15;
    int steps = 1;
    for (; steps < max_correction_steps; steps += (steps + 1) / 2) {
        // A nonlinear problem's corrections can at best be one whole Newton step.
        if (!solver.is_linear() && 2 * steps > reference_steps) {
            reference_steps = std::max(24, 4 * steps);
            error = -corrections(solver, pilot, predictions, reference_steps);
        }
        // An error at the level of the pilot's own counts as removed.
        const at::Tensor before = pilot.lengths(error) + 1e-8 * pilot.lengths(solutions);
        const at::Tensor correction = corrections(solver, pilot, predictions, steps);
        const at::Tensor left =
            quotient((pilot.lengths(error + correction) - noise).clamp_min(0), before);
        if (left.mean().item<double>() < allowed && left.max().item<double>() < 3 * allowed) {
            break;
        }
    }
    return steps;
}

bool single_precision_suffices(const Solver& solver, const Solver& single, const SolvedCases& pilot,
                               const Model& model) {
    const at::Tensor& solutions = pilot.solutions();
    const at::Tensor variation =
        model.variation(pilot.batch().parameters, solutions, pilot.units());
    const at::Tensor towards = pilot.predictions(model) - solutions;
    const at::Tensor near =
        solutions + towards * quotient(1e-3 * variation, pilot.lengths(towards));
    const at::Tensor rounded = near.to(at::kFloat);
    const at::Tensor correction = corrections(single, pilot, near, 1);
    const at::Tensor noise = pilot.lengths(rounded.to(at::kDouble) + correction - near -
                                           corrections(solver, pilot, near, 1));
    // The loss squares both in single precision, and later corrections are far smaller.
    const at::Tensor in_range =
        length(rounded).square().isfinite() &
        ((length(1e-4 * correction).square() > 1e-36) | (length(near) == 0));
    return all_of(in_range & (noise <= 3e-5 * variation));
}

double gradient_gain(const SolvedCases& pilot, const Model& model) {
    Model::Tape tape;
    const at::Tensor solutions = pilot.solutions().slice(0, 0, 2 * trial_cases);
    const at::Tensor units = pilot.units().slice(0, 0, solutions.size(0));
    model.predict(pilot.batch().parameters.slice(0, 0, solutions.size(0)), solutions.clone(),
                  &tape);
    const at::Tensor amplitudes =
        model.scaled_gradient(tape, at::ones_like(solutions) / units).square().mean(1, true).sqrt();
    const auto gain = (pilot.lengths(solutions) / amplitudes).median().item<double>();
    return gain > 0 && std::isfinite(gain) ? gain : 1;
}

} // namespace iganet
