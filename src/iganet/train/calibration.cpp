#include "iganet/train/calibration.h"

#include <ATen/ops/ones_like.h>

namespace iganet {
namespace {

constexpr std::int64_t trial_cases = 16;
/// Quadrature may move a solution by this share of the model's error. Before that is asked again
/// the error falls some ten times, and the two add in squares.
constexpr double quadrature_share = 0.03;
/// The share of the model's error that a correction may leave, on average. Without symmetry, what
/// it misses also turns the gradient aside, which costs more.
constexpr double spd_error_left = 0.25;
constexpr double general_error_left = 0.15;
/// No one case may keep more than so many times that.
constexpr double worst_case_factor = 3;
/// A whole Newton step takes at least so many Krylov steps, and so many times those on trial.
constexpr int min_newton_steps = 24;
constexpr int newton_step_factor = 4;
/// An error at this level, that of the pilot's own solutions, counts as removed.
constexpr double pilot_error = 1e-8;
/// As shares of a solution's variation: the error that float32 is tried on, and the noise that its
/// correction may have.
constexpr double small_error = 1e-3;
constexpr double max_float_noise = 3e-5;
/// Later corrections are smaller by this factor, and their squares must stay above `min_square`.
constexpr double later_share = 1e-4;
constexpr double min_square = 1e-36;

/// In double precision, whatever that of the solver.
at::Tensor corrections(const KrylovSolver& solver, const SolvedCases& pilot,
                       const at::Tensor& starts, int steps) {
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
    std::vector<std::vector<int>> levels(3, own);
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
        levels[0][axis] = std::min(own[axis], fewest);
        levels[1][axis] = std::min(own[axis], levels[0][axis] + 1);
    }
    levels.erase(std::ranges::unique(levels).begin(), levels.end());
    return levels;
}

at::Tensor correction_floor(const KrylovSolver& solver, const SolvedCases& pilot, int steps) {
    return pilot.lengths(
        corrections(solver, pilot, pilot.solutions().slice(0, 0, trial_cases), steps));
}

bool quadrature_suffices(const at::Tensor& floor, const SolvedCases& pilot, const Model& model) {
    const at::Tensor solutions = pilot.solutions().slice(0, 0, trial_cases);
    const at::Tensor sizes = pilot.lengths(pilot.rises().slice(0, 0, trial_cases));
    const at::Tensor shift = quotient(floor, sizes);
    const at::Tensor error =
        quotient(pilot.lengths(pilot.predictions(model, trial_cases) - solutions), sizes);
    return shift.mean().item<double>() <= quadrature_share * error.mean().item<double>();
}

int choose_correction_steps(const KrylovSolver& solver, const at::Tensor& floor,
                            const SolvedCases& pilot, const Model& model) {
    const at::Tensor predictions = pilot.predictions(model, trial_cases);
    const at::Tensor solutions = pilot.solutions().slice(0, 0, trial_cases);
    at::Tensor error = predictions - solutions;
    int reference_steps = 0;
    const at::Tensor noise = 2 * floor;
    const double allowed = solver.system->is_spd() ? spd_error_left : general_error_left;
    int steps = 1;
    for (; steps < max_correction_steps; steps += (steps + 1) / 2) {
        // A nonlinear problem's corrections can at best be one whole Newton step.
        if (!solver.system->is_linear() && 2 * steps > reference_steps) {
            reference_steps = std::max(min_newton_steps, newton_step_factor * steps);
            error = -corrections(solver, pilot, predictions, reference_steps);
        }
        const at::Tensor before = pilot.lengths(error) + pilot_error * pilot.lengths(solutions);
        const at::Tensor correction = corrections(solver, pilot, predictions, steps);
        const at::Tensor left =
            quotient((pilot.lengths(error + correction) - noise).clamp_min(0), before);
        if (left.mean().item<double>() < allowed &&
            left.max().item<double>() < worst_case_factor * allowed) {
            break;
        }
    }
    return steps;
}

bool single_precision_suffices(const KrylovSolver& solver, const KrylovSolver& single,
                               const SolvedCases& pilot, const Model& model) {
    const at::Tensor& solutions = pilot.solutions();
    const at::Tensor variation =
        model.variation(pilot.batch().parameters, solutions, pilot.units());
    const at::Tensor towards = pilot.predictions(model) - solutions;
    const at::Tensor near =
        solutions + towards * quotient(small_error * variation, pilot.lengths(towards));
    const at::Tensor rounded = near.to(at::kFloat);
    const at::Tensor correction = corrections(single, pilot, near, 1);
    const at::Tensor noise = pilot.lengths(rounded.to(at::kDouble) + correction - near -
                                           corrections(solver, pilot, near, 1));
    // The loss squares both in single precision.
    const at::Tensor in_range =
        length(rounded).square().isfinite() &
        ((length(later_share * correction).square() > min_square) | (length(near) == 0));
    return all_of(in_range & (noise <= max_float_noise * variation));
}

double gradient_gain(const SolvedCases& pilot, const Model& model) {
    Model::Tape tape;
    const at::Tensor solutions = pilot.solutions().slice(0, 0, 2 * trial_cases);
    const at::Tensor units = pilot.units().slice(0, 0, solutions.size(0));
    model.predict(pilot.batch().parameters.slice(0, 0, solutions.size(0)), solutions.clone(),
                  &tape);
    const at::Tensor amplitudes =
        model.scaled_gradient(tape, at::ones_like(solutions) / units).square().mean(1, true).sqrt();
    const auto gain = (pilot.lengths(pilot.rises().slice(0, 0, solutions.size(0))) / amplitudes)
                          .median()
                          .item<double>();
    return gain > 0 && std::isfinite(gain) ? gain : 1;
}

} // namespace iganet
