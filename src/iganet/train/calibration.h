#pragma once

#include "iganet/train/solved_cases.h"

/// Choices that are measured on a few solved cases, so that a user need not make them.
namespace iganet {

constexpr int max_correction_steps = 140;

/// Numbers of Gauss points for each axis, from the fewest that keep the operator regular up to the
/// problem's own.
std::vector<std::vector<int>> quadrature_levels(const Discretisation& discretisation);

/// [case, 1]: how far a solver moves some of the pilot's solutions, by its rounding and its
/// quadrature. No number of its steps gets nearer than that. A slow solver shows it only in many
/// steps.
at::Tensor correction_floor(const KrylovSolver& solver, const SolvedCases& pilot, int steps = 4);

/// Whether a solver's floor will not show in the model's error for a long while.
bool quadrature_suffices(const at::Tensor& floor, const SolvedCases& pilot, const Model& model);

/// The fewest Krylov steps that remove most of the model's present error in nearly every case.
int choose_correction_steps(const KrylovSolver& solver, const at::Tensor& floor,
                            const SolvedCases& pilot, const Model& model);

/// Whether `single`, the solver in single precision, still corrects a small error as `solver` does.
/// Large offsets and extreme units defeat it.
bool single_precision_suffices(const KrylovSolver& solver, const KrylovSolver& single,
                               const SolvedCases& pilot, const Model& model);

/// The factor that brings the gradient of a relative loss with respect to the network's outputs to
/// order 1, whatever the solution's offset.
double gradient_gain(const SolvedCases& pilot, const Model& model);

} // namespace iganet
