#include <ATen/ops/sum.h>

#include "iganet/model/activation.h"
#include "iganet/model/network.h"

namespace iganet {
namespace {

/// The hidden layers lie in one tensor and share their launches.
class Perceptron final : public Network {
public:
    Perceptron(const ModelSettings& settings, const NetworkShape& shape, const Draws& draws)
        : activation_(activations().at(settings.activation)), products_(shape.products) {
        const auto add = [&](const char* name, std::int64_t matrices, std::int64_t inputs,
                             std::int64_t outputs, double size) {
            weights_.push_back(random_weights(name, {matrices, inputs, outputs}, size, draws,
                                              weights_.size(), shape.options));
            for (std::int64_t i = 0; i < matrices; ++i) {
                layers_.push_back({name, weights_.back().value[i], weights_.back().gradient[i]});
            }
        };
        add("input", 1, shape.inputs, settings.width, 1);
        if (settings.depth > 1) {
            add("hidden", settings.depth - 1, settings.width, settings.width, 1);
        }
        add("output", 1, settings.width, shape.outputs, 0);
    }

    [[nodiscard]] at::Tensor forward(const at::Tensor& inputs,
                                     std::vector<at::Tensor>* tape) const override {
        at::Tensor x = inputs;
        for (std::size_t i = 0; i < layers_.size(); ++i) {
            const at::Tensor active = i == 0 ? x : activation_.value(x);
            if (tape != nullptr) {
                tape->insert(tape->end(), {x, active});
            }
            const at::Tensor& value = layers_[i].value;
            x = multiply_add(active, value.slice(0, 0, -1), value[-1],
                             tape != nullptr ? products_of(i) : Precision::float64);
        }
        return x;
    }

    void backward(const std::vector<at::Tensor>& tape, const at::Tensor& gradient) override {
        at::Tensor upstream = gradient;
        for (std::size_t i = layers_.size(); i-- > 0;) {
            const auto& [name, value, own] = layers_[i];
            at::Tensor bias = own[-1];
            at::sum_out(bias, upstream, 0);
            multiply_into(own.slice(0, 0, -1), tape[2 * i + 1].t(), upstream, products_of(i));
            if (i > 0) {
                upstream = activation_.backward(
                    multiply(upstream, value.slice(0, 0, -1).t(), products_), tape[2 * i]);
            }
        }
    }

    [[nodiscard]] std::vector<Weights> weights() const override { return weights_; }

private:
    /// Rounded inputs would make cases alike, and the first layer is too thin to gain from it.
    [[nodiscard]] Precision products_of(std::size_t layer) const {
        return layer == 0 ? Precision::float64 : products_;
    }

    Activation activation_;
    Precision products_;
    std::vector<Weights> weights_;
    std::vector<Weights> layers_; ///< views of single matrices
};

} // namespace

std::unique_ptr<Network> make_perceptron(const ModelSettings& settings, const NetworkShape& shape,
                                         const Draws& draws) {
    return std::make_unique<Perceptron>(settings, shape, draws);
}

} // namespace iganet
