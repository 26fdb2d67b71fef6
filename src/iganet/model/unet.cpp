#include <ATen/Context.h>
#include <ATen/ops/convolution.h>
#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/autograd.h>

#include "iganet/backend/contraction.h"
#include "iganet/model/activation.h"
#include "iganet/model/interface_averaging.h"
#include "iganet/model/network.h"
#include "iganet/operator/transfer.h"

namespace iganet {
namespace {

/// One convolution sees most of an axis this short.
constexpr int coarsest_size = 5;
/// The taps of a filter along an axis that has more than one point.
constexpr int filter_taps = 3;
/// Many residual blocks add up, so each starts with a small share.
constexpr double initial_block_scale = 0.3;

/// A grid, and the linear interpolation between it and the next coarser one.
struct Level {
    std::vector<int> shape;
    std::vector<std::pair<at::Tensor, std::int64_t>> down; ///< for each axis, with its stride
    std::vector<std::pair<at::Tensor, std::int64_t>> up;   ///< in the opposite order
    InterfaceAveraging average_interfaces;
};

std::vector<Level> levels_of(std::vector<int> shape, std::int64_t width,
                             const at::TensorOptions& options) {
    std::vector<Level> levels;
    do {
        Level& level = levels.emplace_back(shape);
        std::int64_t stride = width;
        for (int& size : shape) {
            if (size > coarsest_size) {
                const at::Tensor up =
                    sampling_matrix(KnotVector::uniform(1, size / 2),
                                    KnotVector::uniform(1, size - 1).breakpoints());
                level.down.emplace_back((up / up.sum(0)).t().to(options), stride);
                level.up.emplace(level.up.begin(), up.to(options), stride);
                size = size / 2 + 1;
            }
            stride *= size;
        }
    } while (!levels.back().down.empty());
    return levels;
}

at::Tensor resampled(const std::vector<std::pair<at::Tensor, std::int64_t>>& steps, at::Tensor x) {
    const std::int64_t width = x.size(2);
    for (const auto& [matrix, stride] : steps) {
        x = contract(matrix, x, stride);
    }
    return x.view({x.size(0), -1, width});
}

/// Residual blocks of two convolutions, on ever coarser grids and back. All have one width, so that
/// they lie in one tensor and share the optimiser's launches. Arrays are [case * patch, point,
/// channel].
class UNet final : public Network {
public:
    UNet(const ModelSettings& settings, const NetworkShape& shape, const Draws& draws)
        : activation_(activations().at(settings.activation)), shape_(shape), width_(settings.width),
          depth_(settings.depth) {
        // The libraries are fast only from two axes on.
        shape_.grid.resize(std::max(2, count(shape.grid)), 1);
        shape_.periodic.resize(shape_.grid.size());
        levels_ = levels_of(shape_.grid, width_, shape.options);
        for (Level& level : levels_) {
            level.average_interfaces = InterfaceAveraging(
                std::vector(level.shape.begin(), level.shape.begin() + count(shape.grid)),
                shape.patches, shape.interfaces, shape.options);
        }
        for (const int size : shape_.grid) {
            taps_.insert(taps_.begin(), size > 1 ? filter_taps : 1);
        }
        const std::int64_t layers = std::int64_t{2} * depth_ * (2 * count(levels_) - 1);
        weights_ = {
            random_weights("input", {1, shape.inputs, width_}, 1, draws, 0, shape.options),
            random_weights("hidden", {layers, c10::multiply_integers(taps_) * width_, width_}, 1,
                           draws, 1, shape.options),
            random_weights("output", {1, width_, shape.outputs}, 0, draws, 2, shape.options)};
        weights_[1].value.slice(0, 1, layers, 2).mul_(initial_block_scale);
        at::globalContext().setDeterministicCuDNN(true);
        at::globalContext().setAllowTF32CuDNN(false);
    }

    [[nodiscard]] at::Tensor forward(const at::Tensor& inputs,
                                     std::vector<at::Tensor>* tape) const override {
        std::vector<at::Tensor> values;
        values.reserve(weights_.size());
        for (const Weights& layer : weights_) {
            values.push_back(layer.value.detach().requires_grad_(tape != nullptr));
        }
        const Precision products = tape != nullptr ? shape_.products : Precision::float64;
        const Tf32Scope scope(products);
        const at::Tensor points =
            inputs.view({inputs.size(0) * shape_.patches, shape_.inputs, -1}).mT();
        const at::Tensor features =
            through_levels(pointwise(values[0], points), filters(values[1], products));
        const at::Tensor outputs =
            pointwise(values[2], features).mT().reshape({inputs.size(0), -1});
        if (tape != nullptr) {
            *tape = values;
            tape->push_back(outputs);
        }
        return outputs.detach();
    }

    void backward(const std::vector<at::Tensor>& tape, const at::Tensor& gradient) override {
        const Tf32Scope scope(shape_.products);
        // On this thread, it keeps to the stream that a recording watches.
        c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
        const auto gradients =
            torch::autograd::grad({tape.back()}, {tape.begin(), tape.end() - 1}, {gradient});
        for (std::size_t i = 0; i < weights_.size(); ++i) {
            weights_[i].gradient.copy_(gradients[i]);
        }
    }

    [[nodiscard]] std::vector<Weights> weights() const override { return weights_; }

private:
    /// Those still to be used, the next one last.
    struct Filters {
        std::vector<at::Tensor> kernels;
        std::vector<at::Tensor> biases;
    };

    static at::Tensor pointwise(const at::Tensor& layer, const at::Tensor& x) {
        return layer[0][-1]
            .addmm(x.flatten(0, 1), layer[0].slice(0, 0, -1))
            .unflatten(0, {x.size(0), -1});
    }

    [[nodiscard]] Filters filters(const at::Tensor& hidden, Precision products) const {
        const at::Tensor all =
            hidden.flip(0).to(products == Precision::bf16 ? at::kBFloat16 : hidden.scalar_type());
        std::vector<std::int64_t> sizes = taps_;
        sizes.push_back(width_);
        return {all.slice(1, 0, -1).mT().contiguous().unflatten(2, sizes).movedim(-1, 2).unbind(0),
                all.select(1, -1).contiguous().unbind(0)};
    }

    [[nodiscard]] at::Tensor convolve(const Level& level, const at::Tensor& x,
                                      Filters& filters) const {
        const int axes = count(level.shape);
        at::Tensor grid =
            activation_.value(x)
                .to(filters.kernels.back().scalar_type())
                .unflatten(1, std::vector<std::int64_t>(level.shape.rbegin(), level.shape.rend()));
        std::vector<std::int64_t> padding;
        for (int dim = 1; dim <= axes; ++dim) {
            const bool periodic = shape_.periodic[axes - dim];
            if (periodic) {
                // The first and the last point are the same place.
                grid = at::cat({grid.narrow(dim, -2, 1), grid, grid.narrow(dim, 1, 1)}, dim);
            }
            padding.push_back(periodic ? 0 : taps_[dim - 1] / 2);
        }
        const std::vector<std::int64_t> ones(axes, 1);
        const at::Tensor result =
            at::convolution(grid.movedim(-1, 1), filters.kernels.back(), filters.biases.back(),
                            ones, padding, ones, false, std::vector<std::int64_t>(axes), 1);
        filters.kernels.pop_back();
        filters.biases.pop_back();
        return level.average_interfaces(result.movedim(1, -1).flatten(1, axes).to(x.scalar_type()));
    }

    [[nodiscard]] at::Tensor through_levels(at::Tensor x, Filters filters) const {
        const auto blocks = [&](const Level& level) {
            for (int i = 0; i < depth_; ++i) {
                x = x + convolve(level, convolve(level, x, filters), filters);
            }
        };
        std::vector<at::Tensor> skipped;
        for (const Level& level : levels_) {
            blocks(level);
            skipped.push_back(x);
            x = resampled(level.down, x);
        }
        for (int level = count(levels_) - 2; level >= 0; --level) {
            x = skipped[level].lerp(resampled(levels_[level].up, x), 0.5);
            blocks(levels_[level]);
        }
        return x;
    }

    Activation activation_;
    NetworkShape shape_;
    std::int64_t width_;
    int depth_;
    std::vector<std::int64_t> taps_; ///< of a filter along each axis, the slowest first
    std::vector<Level> levels_;
    std::vector<Weights> weights_;
};

} // namespace

std::unique_ptr<Network> make_unet(const ModelSettings& settings, const NetworkShape& shape,
                                   const Draws& draws) {
    return std::make_unique<UNet>(settings, shape, draws);
}

} // namespace iganet
