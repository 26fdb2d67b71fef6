#include "iganet/linear/krylov.h"

#include <ATen/ops/linalg_vector_norm.h>

#include <fmt/format.h>

#include "iganet/linear/solve_progress.h"

namespace iganet {
namespace {

/// Below these shares of its first length, a residual of GCR is rounding, and further directions
/// would break down.
constexpr double float_floor = 2e-6;
constexpr double double_floor = 2e-15;
/// One pass of Gram-Schmidt will do for so many directions, where few digits are wanted.
constexpr int single_pass_directions = 8;
/// A step that moves by less than this share of the residual has stalled.
constexpr double stall_ratio = 0.3;
/// After every so many steps, the residual is orthogonalised against all images again.
constexpr int reprojection_interval = 8;

at::Tensor dot_products(const at::Tensor& a, const at::Tensor& b) { return (a * b).sum(1, true); }

/// [case, 1, vector]: the inner products of x with the first `kept` of `vectors` [case, vector,
/// unknown].
at::Tensor projections(const at::Tensor& x, const at::Tensor& vectors, int kept) {
    return x.unsqueeze(1).bmm(vectors.narrow(1, 0, kept).mT());
}

at::Tensor combined(const at::Tensor& weights, const at::Tensor& vectors) {
    return weights.bmm(vectors.narrow(1, 0, weights.size(2))).squeeze(1);
}

/// Keeps track of which cases still iterate.
class Iterates {
public:
    Iterates(const StoppingCriterion& stop, const at::Tensor& b)
        : stop_(&stop), result_{at::zeros_like(b)} {
        if (stop.continues) {
            result_.steps = at::zeros({b.size(0), 1}, b.options().dtype(at::kLong));
            result_.unfinished = at::ones({b.size(0), 1}, b.options().dtype(at::kBool));
        }
    }

    /// Whether `step` is the last, and no residual is needed after it.
    [[nodiscard]] bool ends_with(int step) const {
        return !stop_->continues && step + 1 == stop_->max_steps;
    }

    bool takes(int step, const at::Tensor& residual) {
        if (!stop_->continues) {
            return true;
        }
        SolveProgress::show([&] { return fmt::format("Krylov step {}", step + 1); });
        result_.unfinished.logical_and_(stop_->continues(step, residual, result_.x));
        return step < stop_->max_steps && any_of(result_.unfinished);
    }

    /// Moves the unfinished cases along `direction`, and returns how far.
    at::Tensor advance(at::Tensor distance, const at::Tensor& direction) {
        if (stop_->continues) {
            distance = distance.masked_fill(result_.unfinished.logical_not(), 0);
            result_.steps += result_.unfinished;
        }
        result_.x.addcmul_(distance, direction);
        return distance;
    }

    /// Moves the unfinished cases, without counting a step.
    void correct(const at::Tensor& change) {
        result_.x += at::where(result_.unfinished, change, 0);
    }

    [[nodiscard]] const KrylovResult& result() const { return result_; }

private:
    const StoppingCriterion* stop_;
    KrylovResult result_;
};

} // namespace

at::Tensor length(const at::Tensor& x) { return at::linalg_vector_norm(x, 2, 1, true); }

KrylovResult conjugate_gradients(const LinearMap& a, const LinearMap& preconditioner,
                                 const at::Tensor& b, const StoppingCriterion& stop,
                                 bool deflates) {
    Iterates iterates(stop, b);
    at::Tensor residual = b;
    at::Tensor direction;
    at::Tensor previous;
    for (int step = 0;; ++step) {
        const at::Tensor z = preconditioner(residual);
        if (!iterates.takes(step, z)) {
            break;
        }
        const at::Tensor energy = dot_products(residual, z);
        direction =
            step <= (deflates ? 1 : 0) ? z : z.addcmul(quotient(energy, previous), direction);
        const at::Tensor image = a(direction);
        const at::Tensor distance = iterates.advance(
            deflates && step == 0 ? at::ones_like(energy)
                                  : quotient(energy, dot_products(direction, image)),
            direction);
        if (iterates.ends_with(step)) {
            break;
        }
        residual = residual.addcmul(distance, image, -1);
        previous = energy;
    }
    return iterates.result();
}

KrylovResult gcr(const LinearMap& a, const LinearMap& preconditioner, const at::Tensor& b,
                 const StoppingCriterion& stop, int restart) {
    Iterates iterates(stop, b);
    restart = std::min(restart, stop.max_steps);
    // [case, step, unknown]; the images are orthonormal.
    const at::Tensor directions = at::empty({b.size(0), restart, b.size(1)}, b.options());
    const at::Tensor images = at::empty_like(directions);
    at::Tensor residual = preconditioner(b);
    at::Tensor direction = residual;
    at::Tensor left = length(residual);
    const at::Tensor floor = left * (b.scalar_type() == at::kFloat ? float_floor : double_floor);
    for (int step = 0; iterates.takes(step, residual); ++step) {
        const int kept = step % restart;
        at::Tensor image = preconditioner(a(direction));
        // Gram-Schmidt keeps its orthogonality to many digits, or over many steps, only if done
        // twice.
        at::Tensor weights;
        for (int pass = 0;
             kept > 0 && pass < (stop.continues || kept > single_pass_directions ? 2 : 1); ++pass) {
            const at::Tensor found = projections(image, images, kept);
            image = image - combined(found, images);
            weights = pass == 0 ? found : weights + found;
        }
        direction = kept == 0 ? direction : direction - combined(weights, directions);
        const at::Tensor size = length(image);
        const at::Tensor scale = size.reciprocal().masked_fill_((size == 0) | (left <= floor), 0);
        image = images.select(1, kept).copy_(image * scale);
        direction = directions.select(1, kept).copy_(direction * scale);
        const at::Tensor distance = iterates.advance(dot_products(residual, image), direction);
        if (iterates.ends_with(step)) {
            break;
        }
        // A residual that has hardly changed would add no new direction; the last image does.
        const at::Tensor stalled = distance.abs() < stall_ratio * left;
        residual = residual.addcmul(distance, image, -1);
        if (stop.continues && (kept + 1) % reprojection_interval == 0) {
            // Rounding leaves parts of the residual along earlier images, which no later one has.
            const at::Tensor missed = projections(residual, images, kept + 1);
            iterates.correct(combined(missed, directions));
            residual = residual - combined(missed, images);
        }
        left = length(residual);
        direction = kept + 1 == restart ? residual : at::where(stalled, image, residual);
    }
    return iterates.result();
}

} // namespace iganet
