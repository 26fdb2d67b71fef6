#pragma once

#include <functional>

#include "iganet/backend/tensor.h"

namespace iganet {

/// [case, unknown] -> [case, unknown], each case on its own.
using LinearMap = std::function<at::Tensor(const at::Tensor&)>;

enum class KrylovMethod : std::uint8_t { cg, gcr };

struct StoppingCriterion {
    int max_steps = 1;
    /// [case, 1]: which cases go on after `step` steps, given the preconditioned residual and the
    /// solution so far. Without it all take max_steps, and nothing waits for the device.
    std::function<at::Tensor(int step, const at::Tensor& residual, const at::Tensor& x)> continues;
};

struct KrylovResult {
    at::Tensor x;
    at::Tensor steps;      ///< [case, 1]; only with StoppingCriterion::continues
    at::Tensor unfinished; ///< [case, 1]: the cases that ran out of steps; likewise
};

/// Both methods solve A x = b for every case at once, from x = 0. Cases that stop early no longer
/// change. Unknowns that the preconditioner sets to zero stay zero, and their rows are ignored.

/// For A and a preconditioner that are symmetric and positive definite. One that `deflates` is so
/// only on the residuals that a full step with it leaves, so the first step is such a one.
KrylovResult conjugate_gradients(const LinearMap& a, const LinearMap& preconditioner,
                                 const at::Tensor& b, const StoppingCriterion& stop,
                                 bool deflates = false);

/// Generalised conjugate residuals, for any A. It minimises the preconditioned residual, as GMRES
/// does, and keeps two vectors for each of the steps since the last restart.
KrylovResult gcr(const LinearMap& a, const LinearMap& preconditioner, const at::Tensor& b,
                 const StoppingCriterion& stop, int restart);

/// Keeps a quotient finite, and changes no divisor that is not zero.
inline constexpr double tiny_divisor = 1e-300;

/// [case, 1]: the Euclidean norm of each case.
at::Tensor length(const at::Tensor& x);

} // namespace iganet
