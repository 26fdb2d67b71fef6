#include "iganet/train/optimiser.h"

#include <cmath>

#include <ATen/ops/eye.h>

#include "iganet/base/axes.h"
#include "iganet/train/orthonormalise.h"

namespace iganet {
namespace {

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
        return mean / square.sqrt().add_(1e-12);
    }

    at::Tensor mean;
    at::Tensor square;
};

class Adam final : public Optimiser {
public:
    explicit Adam(std::vector<Weights> weights) : weights_(std::move(weights)) {
        for (const Weights& layer : weights_) {
            moments_.emplace_back(layer.value);
        }
    }

    [[nodiscard]] double default_rate() const override { return 6e-3; }

    [[nodiscard]] double bias_correction(std::int64_t step) const override {
        return decay.bias_correction(step);
    }

    void step(const Objective& objective, const at::Tensor& rate) override {
        objective();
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
    static constexpr Moments::Decay decay = {0.9, 0.99};

    std::vector<Weights> weights_;
    std::vector<Moments> moments_;
};

/// Adam in the eigenbases of the covariances of a gradient's rows and columns (Vyas and others,
/// arXiv 2409.11321). The columns of the last layer, one for each coefficient, keep their basis:
/// turning them costs several times the rest of a step and gains nothing.
class Soap final : public Optimiser {
public:
    explicit Soap(const std::vector<Weights>& weights) {
        for (const Weights& layer : weights) {
            Layer& added = layers_.emplace_back(layer, Moments(layer.value));
            for (int side = 1; side <= (&layer == &weights.back() ? 1 : 2); ++side) {
                const at::Tensor basis = at::eye(layer.value.size(side), layer.value.options())
                                             .repeat({layer.value.size(0), 1, 1});
                added.sides.push_back({at::zeros_like(basis), basis});
            }
        }
    }

    [[nodiscard]] double default_rate() const override { return 1.5e-2; }

    [[nodiscard]] double bias_correction(std::int64_t step) const override {
        return decay.bias_correction(step);
    }

    void step(const Objective& objective, const at::Tensor& rate) override {
        objective();
        for (const Layer& layer : layers_) {
            const at::Tensor& gradient = layer.weights.gradient;
            const at::Tensor direction = layer.moments.direction(layer.into_basis(gradient), decay);
            layer.weights.value.addcmul_(layer.out_of_basis(direction), rate, -1);
            for (int side = 0; side < count(layer.sides); ++side) {
                const at::Tensor rows = side == 0 ? gradient : gradient.mT();
                layer.sides[side].covariance.baddbmm_(rows, rows.mT(), decay.second,
                                                      1 - decay.second);
            }
        }
    }

    void maintain(std::int64_t steps_done) override {
        // The bases change fast at first, and slowly once the rate has fallen.
        const int interval =
            steps_done <= 10 ? 5 : (steps_done <= 600 ? 10 : (steps_done <= 2000 ? 20 : 40));
        if (steps_done % interval == 0) {
            refresh();
        }
    }

    [[nodiscard]] State state() const override {
        State result;
        for (const Layer& layer : layers_) {
            State part = {{"mean", layer.moments.mean}, {"square", layer.moments.square}};
            for (int side = 0; side < count(layer.sides); ++side) {
                nest(part, side == 0 ? "rows" : "columns",
                     {{"covariance", layer.sides[side].covariance},
                      {"basis", layer.sides[side].basis}});
            }
            nest(result, layer.weights.name, part);
        }
        return result;
    }

private:
    static constexpr Moments::Decay decay = {0.95, 0.95};

    struct Side {
        at::Tensor covariance;
        at::Tensor basis;
    };

    struct Layer {
        Weights weights;
        Moments moments;         ///< in the bases
        std::vector<Side> sides; ///< rows, and perhaps columns

        [[nodiscard]] at::Tensor into_basis(const at::Tensor& x) const {
            const at::Tensor turned = sides[0].basis.mT().bmm(x);
            return sides.size() == 1 ? turned : turned.bmm(sides[1].basis);
        }

        [[nodiscard]] at::Tensor out_of_basis(const at::Tensor& x) const {
            const at::Tensor turned = sides[0].basis.bmm(x);
            return sides.size() == 1 ? turned : turned.bmm(sides[1].basis.mT());
        }
    };

    /// One step of orthogonal iteration on each side, the strongest direction first.
    void refresh() const {
        std::vector<at::Tensor> images;
        for (const Layer& layer : layers_) {
            const auto& [mean, square] = layer.moments;
            mean.copy_(layer.out_of_basis(mean));
            for (int side = 0; side < count(layer.sides); ++side) {
                const auto& [covariance, basis] = layer.sides[side];
                at::Tensor image = covariance.bmm(basis);
                const at::Tensor strengths = (basis * image).sum(1, true);
                const at::Tensor order = strengths.argsort(true, 2, true);
                // The shift keeps the directions that no gradient has taken yet where they are.
                image = (image / (strengths.amax(2, true) + 1e-30)).add_(basis, 1e-7);
                images.push_back(image.gather(2, order.expand_as(image)));
                square.copy_(
                    square.gather(1 + side, (side == 0 ? order.mT() : order).expand_as(square)));
            }
        }
        orthonormalise(images);
        auto image = images.begin();
        for (const Layer& layer : layers_) {
            for (const Side& side : layer.sides) {
                side.basis.copy_(*image++);
            }
            layer.moments.mean.copy_(layer.into_basis(layer.moments.mean));
        }
    }

    std::vector<Layer> layers_;
};

template <class Type> std::unique_ptr<Optimiser> make(const std::vector<Weights>& weights) {
    return std::make_unique<Type>(weights);
}

} // namespace

const std::map<std::string, OptimiserFactory>& optimiser_types() {
    static const std::map<std::string, OptimiserFactory> types = {
        {"adam", make<Adam>}, {"lbfgs", make_lbfgs}, {"soap", make<Soap>}};
    return types;
}

} // namespace iganet
