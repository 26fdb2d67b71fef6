#include "iganet/report/network.h"

namespace iganet {
namespace {

/// Modes with more numbers in all are rounded to single precision.
constexpr std::int64_t max_exact_numbers = 100'000;

Json packed_layers(const State& weights, Packer& packer) {
    Json layers = Json::array();
    for (const char* name : {"input", "hidden", "output"}) {
        if (const auto found = weights.find(name); found != weights.end()) {
            for (const at::Tensor& matrix : found->second.unbind()) {
                layers.push_back(packer.array(matrix, at::kFloat));
            }
        }
    }
    return layers;
}

} // namespace

Json packed_network(const Model& model, Packer& packer) {
    const State state = model.state();
    const State weights = within(state, "model");
    Json network = {
        {"features",
         packer.program(
             InputScaling(model.discretisation().problem().parameters, at::kCPU).formulas())},
        {"activation", model.settings().activation}};
    for (const char* group : {"scaling", "bounds"}) {
        for (const auto& [name, tensor] : within(state, group)) {
            network[group][name] = packer.array(tensor);
        }
    }
    const ReducedModel* reduced = model.reduced();
    if (reduced == nullptr) {
        network["layers"] = packed_layers(weights, packer);
        return network;
    }
    const std::int64_t modes = reduced->used_modes();
    network["modes"] = packer.array(
        reduced->basis().modes().slice(0, 0, modes),
        modes * model.discretisation().space().size() > max_exact_numbers ? at::kFloat
                                                                          : at::kDouble);
    network["mode_fields"] = packer.array(reduced->basis().fields().slice(0, 0, modes), at::kInt);
    if (const auto& radial = reduced->radial()) {
        network["radial"] = {{"bent", packer.program(radial->map.formulas())},
                             {"mixing", packer.array(radial->map.mixing)},
                             {"centres", packer.array(radial->centres)},
                             {"weights", packer.array(radial->weights)}};
    } else {
        network["layers"] = packed_layers(weights, packer);
    }
    return network;
}

} // namespace iganet
