#include "iganet/base/axes.h"
#include "iganet/train/optimiser.h"

namespace iganet {
namespace {

/// The history size: the pairs of a move and the change of the gradient that are kept.
constexpr int lbfgs_history = 30;
/// The line search tries so many steps, each this share of the last.
constexpr int max_backtracking_trials = 12;
constexpr double backtracking_factor = 0.3;
/// Armijo's constant: a step must achieve this share of the decrease that the slope promises.
constexpr double armijo_constant = 1e-4;
/// The curvature condition: a pair is kept only if the cosine of its angle is above this.
constexpr double min_curvature_cosine = 1e-10;
/// The length of a step without any history.
constexpr double steepest_descent_length = 0.1;

/// With a backtracking line search. All that it remembers lies in tensors, for checkpoints.
class Lbfgs final : public Optimiser {
public:
    Lbfgs(std::vector<Weights> weights, const Ranks& ranks)
        : ranks_(ranks), weights_(std::move(weights)),
          moves_(flat(&Weights::value).repeat({lbfgs_history, 1}).zero_()),
          changes_(at::zeros_like(moves_)), pairs_(at::zeros({1}, at::kDouble)) {}

    void step(const Objective& objective, const at::Tensor& /*rate*/) override {
        const auto before = objective().item<double>();
        const at::Tensor start = flat(&Weights::value);
        const at::Tensor gradient = flat(&Weights::gradient);
        const at::Tensor way = direction(gradient);
        // Ranks that rounded differently would part ways in the search.
        copy_from_first(ranks_, way);
        const double slope = ranks_.of_first(way.dot(gradient).item<double>());
        double share = 1;
        for (int trial = 0; trial < max_backtracking_trials && slope < 0;
             ++trial, share *= backtracking_factor) {
            move_to(start + share * way);
            if (objective().item<double>() <= before + armijo_constant * share * slope) {
                remember(share * way, flat(&Weights::gradient) - gradient);
                return;
            }
        }
        move_to(start);
        pairs_.zero_();
    }

    [[nodiscard]] State common_state() const override {
        return {{"moves", moves_}, {"changes", changes_}, {"pairs", pairs_}};
    }

private:
    [[nodiscard]] at::Tensor flat(at::Tensor Weights::* member) const {
        std::vector<at::Tensor> parts;
        parts.reserve(weights_.size());
        for (const Weights& layer : weights_) {
            parts.push_back((layer.*member).flatten());
        }
        return at::cat(parts);
    }

    void move_to(const at::Tensor& values) const {
        std::int64_t first = 0;
        for (const Weights& layer : weights_) {
            layer.value.copy_(values.narrow(0, first, layer.value.numel()).view_as(layer.value));
            first += layer.value.numel();
        }
    }

    void remember(const at::Tensor& move, const at::Tensor& change) const {
        if (all_of(move.dot(change) > min_curvature_cosine * move.norm() * change.norm())) {
            const auto slot = pairs_.item<std::int64_t>() % lbfgs_history;
            moves_[slot] = move;
            changes_[slot] = change;
            pairs_.add_(1);
        }
    }

    [[nodiscard]] at::Tensor direction(const at::Tensor& gradient) const {
        const auto pairs = pairs_.item<std::int64_t>();
        if (pairs == 0) {
            return gradient * (-steepest_descent_length / gradient.norm());
        }
        const auto kept = static_cast<int>(std::min<std::int64_t>(pairs, lbfgs_history));
        const auto slot = [&](int age) { return (pairs - 1 - age) % lbfgs_history; };
        at::Tensor way = -gradient;
        std::vector<at::Tensor> curvatures;
        std::vector<at::Tensor> shares;
        for (int age = 0; age < kept; ++age) {
            curvatures.push_back(moves_[slot(age)].dot(changes_[slot(age)]));
            shares.push_back(moves_[slot(age)].dot(way) / curvatures.back());
            way.addcmul_(changes_[slot(age)], shares.back(), -1);
        }
        way *= curvatures.front() / changes_[slot(0)].square().sum();
        for (int age = kept - 1; age >= 0; --age) {
            way.addcmul_(moves_[slot(age)],
                         shares[age] - changes_[slot(age)].dot(way) / curvatures[age]);
        }
        return way;
    }

    Ranks ranks_;
    std::vector<Weights> weights_;
    at::Tensor moves_;   ///< [slot, weight]
    at::Tensor changes_; ///< of the gradient, likewise
    at::Tensor pairs_;   ///< since the last fresh start
};

} // namespace

std::unique_ptr<Optimiser> make_lbfgs(const std::vector<Weights>& weights,
                                      const Exchange& exchange) {
    return std::make_unique<Lbfgs>(weights, exchange.ranks());
}

} // namespace iganet
