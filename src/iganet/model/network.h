#pragma once

#include "iganet/backend/precision.h"
#include "iganet/base/random.h"
#include "iganet/geometry/connectivity.h"
#include "iganet/model/settings.h"
#include "iganet/model/state.h"

namespace iganet {

/// Weights [matrix, row, column], and the gradient that Network::backward() leaves for them.
struct Weights {
    std::string name;
    at::Tensor value;
    at::Tensor gradient;
};

std::int64_t count_weights(const std::vector<Weights>& layers);

/// `shape` counts matrices, inputs and outputs. Each matrix has one more row, its bias, so that an
/// optimiser sees them together. With a `size` of 1, outputs are as large as inputs.
Weights random_weights(const std::string& name, const std::array<std::int64_t, 3>& shape,
                       double size, const Draws& draws, std::uint64_t stream,
                       const at::TensorOptions& options);

/// A map from [case, input] to [case, output], both of order 1. It starts as zero. On a grid, each
/// input and output is a channel, with a number for each point.
class Network {
public:
    Network() = default;
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    virtual ~Network() = default;

    /// If given, `tape` receives what backward() needs.
    [[nodiscard]] virtual at::Tensor forward(const at::Tensor& inputs,
                                             std::vector<at::Tensor>* tape) const = 0;
    /// Sets the gradients of the weights from that of the outputs.
    virtual void backward(const std::vector<at::Tensor>& tape, const at::Tensor& gradient) = 0;
    [[nodiscard]] virtual std::vector<Weights> weights() const = 0;
};

struct NetworkShape {
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    at::TensorOptions options;
    /// Of the products in training, if it is reduced. Predictions without a tape are exact.
    Precision products = Precision::float64;
    std::vector<int> grid;      ///< [axis]
    std::vector<bool> periodic; ///< [axis]
    int patches = 1;            ///< each with all channels on a grid of its own
    std::vector<Interface> interfaces;
};

using NetworkFactory = std::unique_ptr<Network> (*)(const ModelSettings&, const NetworkShape&,
                                                    const Draws&);

std::unique_ptr<Network> make_perceptron(const ModelSettings& settings, const NetworkShape& shape,
                                         const Draws& draws);
std::unique_ptr<Network> make_unet(const ModelSettings& settings, const NetworkShape& shape,
                                   const Draws& draws);

/// By ModelSettings::type.
const std::map<std::string, NetworkFactory>& network_types();

} // namespace iganet
