#include "iganet/base/text.h"
#include "iganet/model/activation.h"
#include "iganet/model/network.h"
#include "support/support.h"

namespace iganet::test::network_test {

TEST_CASE("network: gradients match finite differences, for every type and activation") {
    const std::string type = GENERATE(from_range(keys_of(network_types())));
    const std::string activation = GENERATE(from_range(keys_of(activations())));
    const auto network = network_types().at(type)({type, 5, GENERATE(1, 3), activation},
                                                  {.inputs = 2,
                                                   .outputs = 4,
                                                   .options = at::kDouble,
                                                   .grid = {7, 3},
                                                   .periodic = {true, false}},
                                                  Draws(1, Purpose::weights));
    const std::int64_t points = ModelSettings{type}.works_on_grid() ? 21 : 1;
    Random random(1);
    for (const Weights& layer : network->weights()) {
        layer.value.copy_(random.tensor(layer.value.sizes()) / std::sqrt(layer.value.size(1)));
    }
    const at::Tensor inputs = random.tensor({3, 2 * points});
    const at::Tensor slope = random.tensor({3, 4 * points});
    std::vector<at::Tensor> tape;
    const auto before = (network->forward(inputs, &tape) * slope).sum().item<double>();
    network->backward(tape, slope);
    for (const Weights& layer : network->weights()) {
        const at::Tensor nudge = 1e-8 * random.tensor(layer.value.sizes());
        layer.value.add_(nudge);
        CHECK_THAT((network->forward(inputs, nullptr) * slope).sum().item<double>() - before,
                   WithinAbs((layer.gradient * nudge).sum().item<double>(), 1e-13));
        layer.value.sub_(nudge);
    }
}

} // namespace iganet::test::network_test
