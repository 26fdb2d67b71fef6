#include "iganet/train/calibration.h"

namespace iganet {
namespace {

constexpr std::int64_t trial_cases = 16;

} // namespace

int choose_correction_steps(const Solver& solver, const SolvedCases& pilot, const Model& model) {
    const at::Tensor predictions = pilot.predictions(model).slice(0, 0, trial_cases);
    const at::Tensor solutions = pilot.solutions().slice(0, 0, trial_cases);
    const at::Tensor error = predictions - solutions;
    // An error at the level of the pilot's own counts as removed.
    const at::Tensor before = length(error) + 1e-8 * length(solutions);
    int steps = 1;
    for (; steps < 64; steps += (steps + 1) / 2) {
        const at::Tensor correction =
            pilot.in_chunks(predictions, [&](const Batch& batch, const at::Tensor& start) {
                return solver.correction(batch, start, steps);
            });
        const at::Tensor left = quotient(length(error + correction), before);
        if (left.mean().item<double>() < 0.5 && left.max().item<double>() < 0.9) {
            break;
        }
    }
    return steps;
}

bool single_precision_suffices(const Solver& solver, const Solver& single, const SolvedCases& pilot,
                               const Model& model) {
    const at::Tensor& solutions = pilot.solutions();
    const at::Tensor variation = model.variation(pilot.batch().parameters, solutions);
    const at::Tensor towards = pilot.predictions(model) - solutions;
    const at::Tensor near = solutions + towards * quotient(1e-3 * variation, length(towards));
    const at::Tensor noise =
        pilot.in_chunks(near, [&](const Batch& batch, const at::Tensor& start) {
            const at::Tensor rounded = start.to(at::kFloat);
            const at::Tensor correction =
                single.correction(single.discretisation().batch(batch.parameters), rounded, 1);
            // The loss squares both in single precision, and later corrections are far smaller.
            const at::Tensor in_range =
                length(rounded).square().isfinite() &
                ((length(1e-4 * correction).square() > 1e-36) | (length(start) == 0));
            return length(rounded.to(at::kDouble) + correction - start -
                          solver.correction(batch, start, 1))
                .masked_fill_(in_range.logical_not(), HUGE_VAL);
        });
    return all_of(noise <= 3e-5 * variation);
}

double gradient_gain(const SolvedCases& pilot, const Model& model) {
    Model::Tape tape;
    const at::Tensor& solutions = pilot.solutions();
    model.predict(pilot.batch().parameters, solutions.clone(), &tape);
    const auto gain = (length(solutions) / tape.amplitude).median().item<double>();
    return gain > 0 ? gain : 1;
}

} // namespace iganet
