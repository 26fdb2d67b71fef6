#include "iganet/linear/krylov.h"

#include <ATen/ops/linalg_vector_norm.h>

namespace iganet {
namespace {

at::Tensor overlap(const at::Tensor& a, const at::Tensor& b) { return (a * b).sum(1, true); }

/// [case, 1, vector]: the overlaps of x with the first `kept` of `vectors` [case, vector, unknown].
at::Tensor shares_in(const at::Tensor& x, const at::Tensor& vectors, int kept) {
    return x.unsqueeze(1).bmm(vectors.narrow(1, 0, kept).mT());
}

at::Tensor combined(const at::Tensor& shares, const at::Tensor& vectors) {
    return shares.bmm(vectors.narrow(1, 0, shares.size(2))).squeeze(1);
}

/// Keeps track of which cases still iterate.
class Progress {
public:
    Progress(const StoppingCriterion& stop, const at::Tensor& b)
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
    void mend(const at::Tensor& change) { result_.x += at::where(result_.unfinished, change, 0); }

    [[nodiscard]] const KrylovResult& result() const { return result_; }

private:
    const StoppingCriterion* stop_;
    KrylovResult result_;
};

} // namespace

at::Tensor length(const at::Tensor& x) { return at::linalg_vector_norm(x, 2, 1, true); }

StoppingCriterion until_rough(int max_steps, const at::Tensor& active) {
    return {max_steps, [active, initial = at::Tensor()](int step, const at::Tensor& residual,
                                                        const at::Tensor& x) mutable {
                const at::Tensor left = length(residual);
                if (step == 0) {
                    initial = left;
                    return active.unsqueeze(1) & (left > 0);
                }
                return (left * (1 + step / 4.0) > 1e-2 * initial.minimum(length(x))) &
                       (left > 1e-14 * initial);
            }};
}

KrylovResult conjugate_gradients(const LinearMap& a, const LinearMap& preconditioner,
                                 const at::Tensor& b, const StoppingCriterion& stop) {
    Progress progress(stop, b);
    at::Tensor residual = b;
    at::Tensor direction;
    at::Tensor previous;
    for (int step = 0;; ++step) {
        const at::Tensor z = preconditioner(residual);
        if (!progress.takes(step, z)) {
            break;
        }
        const at::Tensor energy = overlap(residual, z);
        direction = step == 0 ? z : z.addcmul(quotient(energy, previous), direction);
        const at::Tensor image = a(direction);
        const at::Tensor distance =
            progress.advance(quotient(energy, overlap(direction, image)), direction);
        if (progress.ends_with(step)) {
            break;
        }
        residual = residual.addcmul(distance, image, -1);
        previous = energy;
    }
    return progress.result();
}

KrylovResult gcr(const LinearMap& a, const LinearMap& preconditioner, const at::Tensor& b,
                 const StoppingCriterion& stop, int restart) {
    Progress progress(stop, b);
    restart = std::min(restart, stop.max_steps);
    // [case, step, unknown]; the images are orthonormal.
    const at::Tensor directions = at::empty({b.size(0), restart, b.size(1)}, b.options());
    const at::Tensor images = at::empty_like(directions);
    at::Tensor residual = preconditioner(b);
    at::Tensor direction = residual;
    at::Tensor left = length(residual);
    // Below this the residual is rounding, and further directions would break down.
    const at::Tensor floor = left * (b.scalar_type() == at::kFloat ? 2e-6 : 2e-15);
    for (int step = 0; progress.takes(step, residual); ++step) {
        const int kept = step % restart;
        at::Tensor image = preconditioner(a(direction));
        // Gram-Schmidt keeps its orthogonality to many digits, or over many steps, only if done
        // twice.
        at::Tensor shares;
        for (int pass = 0; kept > 0 && pass < (stop.continues || kept > 8 ? 2 : 1); ++pass) {
            const at::Tensor found = shares_in(image, images, kept);
            image = image - combined(found, images);
            shares = pass == 0 ? found : shares + found;
        }
        direction = kept == 0 ? direction : direction - combined(shares, directions);
        const at::Tensor size = length(image);
        const at::Tensor scale = size.reciprocal().masked_fill_((size == 0) | (left <= floor), 0);
        image = images.select(1, kept).copy_(image * scale);
        direction = directions.select(1, kept).copy_(direction * scale);
        const at::Tensor distance = progress.advance(overlap(residual, image), direction);
        if (progress.ends_with(step)) {
            break;
        }
        // A residual that has hardly changed would add no new direction; the last image does.
        const at::Tensor stalled = distance.abs() < 0.3 * left;
        residual = residual.addcmul(distance, image, -1);
        if (stop.continues && kept % 8 == 7) {
            // Rounding leaves parts of the residual along earlier images, which no later one has.
            const at::Tensor missed = shares_in(residual, images, kept + 1);
            progress.mend(combined(missed, directions));
            residual = residual - combined(missed, images);
        }
        left = length(residual);
        direction = kept + 1 == restart ? residual : at::where(stalled, image, residual);
    }
    return progress.result();
}

} // namespace iganet
