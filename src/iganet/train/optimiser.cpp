#include "iganet/train/optimiser.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <ATen/ops/eye.h>

#include "iganet/base/axes.h"
#include "iganet/train/orthonormalise.h"

namespace iganet {
namespace {

/// Keeps Adam's quotient finite where the gradients have been zero.
constexpr double adam_epsilon = 1e-12;
/// The highest learning rates, if none is given.
constexpr double adam_default_rate = 6e-3;
constexpr double soap_default_rate = 1.5e-2;
/// SOAP's bases change fast at first, and slowly once the rate has fallen: up to each of these
/// steps, and after the last, they are refreshed at the next of the intervals.
constexpr std::array refresh_phase_ends = {10, 600, 2000};
constexpr std::array refresh_intervals = {5, 10, 20, 40};
/// Stands for the strongest direction of a covariance that is zero.
constexpr double negligible_strength = 1e-30;
/// This shift keeps the directions that no gradient has taken yet where they are.
constexpr double orthogonal_iteration_shift = 1e-7;

/// Adam's running averages for one tensor.
class Moments {
public:
    struct Decay {
        double first;
        double second;

        [[nodiscard]] double bias_correction(std::int64_t step) const {
            const auto power = static_cast<double>(step + 1);
            return std::sqrt(1 - std::pow(second, power)) / (1 - std::pow(first, power));
        }
    };

    explicit Moments(const at::Tensor& like)
        : mean(at::zeros_like(like)), square(at::zeros_like(like)) {}

    /// Takes in a gradient, and returns the step against it.
    at::Tensor direction(const at::Tensor& gradient, const Decay& decay) const {
        mean.lerp_(gradient, 1 - decay.first);
        square.mul_(decay.second).addcmul_(gradient, gradient, 1 - decay.second);
        return mean / square.sqrt().add_(adam_epsilon);
    }

    at::Tensor mean;
    at::Tensor square;
};

class Adam final : public Optimiser {
public:
    Adam(std::vector<Weights> weights, const Exchange& /*exchange*/)
        : weights_(std::move(weights)) {
        for (const Weights& layer : weights_) {
            moments_.emplace_back(layer.value);
        }
    }

    [[nodiscard]] double default_rate() const override { return adam_default_rate; }

    [[nodiscard]] double bias_correction(std::int64_t step) const override {
        return decay.bias_correction(step);
    }

    void step(const Objective& /*objective*/, const at::Tensor& rate) override {
        for (std::size_t i = 0; i < weights_.size(); ++i) {
            weights_[i].value.addcmul_(moments_[i].direction(weights_[i].gradient, decay), rate,
                                       -1);
        }
    }

    [[nodiscard]] State state() const override {
        State result;
        for (std::size_t i = 0; i < weights_.size(); ++i) {
            nest(result, weights_[i].name,
                 {{"mean", moments_[i].mean}, {"square", moments_[i].square}});
        }
        return result;
    }

private:
    /// Adam's beta_1 and beta_2.
    static constexpr Moments::Decay decay = {0.9, 0.99};

    std::vector<Weights> weights_;
    std::vector<Moments> moments_;
};

/// Adam in the eigenbases of the covariances of a gradient's rows and columns (Vyas and others,
/// arXiv 2409.11321). The columns of the last layer, one for each coefficient, keep their basis:
/// turning them costs several times the rest of a step and gains nothing.
class Soap final : public Optimiser {
public:
    Soap(const std::vector<Weights>& weights, const Exchange& exchange) : exchange_(exchange) {
        for (const Weights& layer : weights) {
            Layer& added = layers_.emplace_back(layer, Moments(layer.value));
            for (int side = 1; side <= (&layer == &weights.back() ? 1 : 2); ++side) {
                const at::Tensor basis = at::eye(layer.value.size(side), layer.value.options())
                                             .repeat({layer.value.size(0), 1, 1});
                added.sides.push_back({at::zeros_like(basis), basis});
            }
        }
    }

    [[nodiscard]] double default_rate() const override { return soap_default_rate; }

    [[nodiscard]] double bias_correction(std::int64_t step) const override {
        return decay.bias_correction(step);
    }

    void step(const Objective& /*objective*/, const at::Tensor& rate) override {
        for (const Layer& layer : at_work()) {
            const at::Tensor& gradient = layer.weights.gradient;
            // maintain() adds up the ranks' parts of the last covariance, so one keeps its past.
            const double kept =
                &layer != &layers_.back() || exchange_.ranks().is_first() ? decay.second : 0;
            const at::Tensor direction = layer.moments.direction(layer.into_basis(gradient), decay);
            layer.weights.value.addcmul_(layer.out_of_basis(direction), rate, -1);
            for (int side = 0; side < count(layer.sides); ++side) {
                const at::Tensor rows = side == 0 ? gradient : gradient.mT();
                layer.sides[side].covariance.baddbmm_(rows, rows.mT(), kept, 1 - decay.second);
            }
        }
    }

    void maintain(std::int64_t steps_done) override {
        exchange_.sum(layers_.back().sides[0].covariance);
        const int interval = refresh_intervals.at(
            std::ranges::count_if(refresh_phase_ends, [&](int end) { return steps_done > end; }));
        if (steps_done % interval == 0) {
            refresh();
        }
    }

    [[nodiscard]] State state() const override {
        State result;
        for (const Layer& layer : layers_) {
            nest(result, layer.weights.name,
                 {{"mean", layer.moments.mean}, {"square", layer.moments.square}});
            if (&layer != &layers_.back()) {
                result.merge(layer.state_of_sides());
            }
        }
        return result;
    }

    [[nodiscard]] State common_state() const override { return layers_.back().state_of_sides(); }

private:
    /// Adam's beta_1 and beta_2; the covariances also decay by the second.
    static constexpr Moments::Decay decay = {0.95, 0.95};

    struct Side {
        at::Tensor covariance;
        at::Tensor basis;
    };

    struct Layer {
        Weights weights;
        Moments moments;         ///< in the bases
        std::vector<Side> sides; ///< rows, and perhaps columns

        [[nodiscard]] State state_of_sides() const {
            State result;
            for (int side = 0; side < count(sides); ++side) {
                nest(result, weights.name + (side == 0 ? "/rows" : "/columns"),
                     {{"covariance", sides[side].covariance}, {"basis", sides[side].basis}});
            }
            return result;
        }

        [[nodiscard]] at::Tensor into_basis(const at::Tensor& x) const {
            const at::Tensor turned = sides[0].basis.mT().bmm(x);
            return sides.size() == 1 ? turned : turned.bmm(sides[1].basis);
        }

        [[nodiscard]] at::Tensor out_of_basis(const at::Tensor& x) const {
            const at::Tensor turned = sides[0].basis.bmm(x);
            return sides.size() == 1 ? turned : turned.bmm(sides[1].basis.mT());
        }
    };

    /// The layers of which this rank has a matrix.
    [[nodiscard]] std::vector<std::reference_wrapper<const Layer>> at_work() const {
        std::vector<std::reference_wrapper<const Layer>> layers;
        std::ranges::copy_if(layers_, std::back_inserter(layers),
                             [](const Layer& layer) { return layer.weights.value.size(0) > 0; });
        return layers;
    }

    /// One step of orthogonal iteration on each side, the strongest direction first.
    void refresh() const {
        std::vector<at::Tensor> images;
        for (const Layer& layer : at_work()) {
            const auto& [mean, square] = layer.moments;
            mean.copy_(layer.out_of_basis(mean));
            for (int side = 0; side < count(layer.sides); ++side) {
                const auto& [covariance, basis] = layer.sides[side];
                at::Tensor image = covariance.bmm(basis);
                const at::Tensor strengths = (basis * image).sum(1, true);
                const at::Tensor order = strengths.argsort(true, 2, true);
                image = (image / (strengths.amax(2, true) + negligible_strength))
                            .add_(basis, orthogonal_iteration_shift);
                images.push_back(image.gather(2, order.expand_as(image)));
                square.copy_(
                    square.gather(1 + side, (side == 0 ? order.mT() : order).expand_as(square)));
            }
        }
        orthonormalise(images);
        auto image = images.begin();
        for (const Layer& layer : at_work()) {
            for (const Side& side : layer.sides) {
                side.basis.copy_(*image++);
            }
            layer.moments.mean.copy_(layer.into_basis(layer.moments.mean));
        }
    }

    Exchange exchange_;
    std::vector<Layer> layers_;
};

template <class Type>
std::unique_ptr<Optimiser> make(const std::vector<Weights>& weights, const Exchange& exchange) {
    return std::make_unique<Type>(weights, exchange);
}

} // namespace

const std::map<std::string, OptimiserType>& optimiser_types() {
    static const std::map<std::string, OptimiserType> types = {
        {"adam", {make<Adam>}}, {"lbfgs", {make_lbfgs, true}}, {"soap", {make<Soap>}}};
    return types;
}

} // namespace iganet
