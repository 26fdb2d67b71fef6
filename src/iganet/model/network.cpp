#include "iganet/model/network.h"

#include <cmath>

namespace iganet {

std::int64_t count_weights(const std::vector<Weights>& layers) {
    std::int64_t total = 0;
    for (const Weights& layer : layers) {
        total += layer.value.numel();
    }
    return total;
}

Weights random_weights(const std::string& name, const std::array<std::int64_t, 3>& shape,
                       double size, const Draws& draws, std::uint64_t stream,
                       const at::TensorOptions& options) {
    const auto [matrices, inputs, outputs] = shape;
    std::vector<double> values(matrices * (inputs + 1) * outputs);
    const double bound = size * std::sqrt(3.0 / static_cast<double>(inputs));
    for (std::size_t i = 0; bound > 0 && i < values.size(); ++i) {
        values[i] = bound * (2 * draws.uniform(stream, i) - 1);
    }
    const at::Tensor value = to_tensor(values, {matrices, inputs + 1, outputs}, options);
    return {name, value, at::zeros_like(value)};
}

const std::map<std::string, NetworkFactory>& network_types() {
    static const std::map<std::string, NetworkFactory> types = {{"perceptron", make_perceptron},
                                                                {"unet", make_unet}};
    return types;
}

} // namespace iganet
