#pragma once

#include "iganet/train/solved_cases.h"

/// Choices that are measured on a few solved cases, so that a user need not make them.
namespace iganet {

/// The fewest Krylov steps that remove most of the model's present error in nearly every case.
int choose_correction_steps(const Solver& solver, const SolvedCases& pilot, const Model& model);

/// Whether `single`, the solver in single precision, still corrects a small error as `solver` does.
/// Large offsets and extreme units defeat it.
bool single_precision_suffices(const Solver& solver, const Solver& single, const SolvedCases& pilot,
                               const Model& model);

/// The factor that brings the gradient of a relative loss with respect to the network's outputs to
/// order 1, whatever the solution's offset.
double gradient_gain(const SolvedCases& pilot, const Model& model);

} // namespace iganet
