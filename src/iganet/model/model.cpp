#include "iganet/model/model.h"

#include "iganet/solve/krylov.h"

namespace iganet {

Model::Model(const Discretisation& discretisation, const ModelSettings& settings,
             Precision precision, std::uint64_t seed)
    : free_(free_coefficients(discretisation)),
      inputs_(discretisation.problem().parameters, discretisation.backend().device()),
      outputs_(inputs_.size(), free_.size(), discretisation.backend().device()),
      type_(storage_type(precision)),
      network_(network_types().at(settings.type)(
          settings,
          {inputs_.size(), free_.size(), discretisation.options().dtype(type_), precision},
          Draws(seed, Purpose::weights))) {}

void Model::fit_scaling(const at::Tensor& parameters, const at::Tensor& solutions) {
    outputs_.fit(inputs_(parameters), free_.take(solutions));
}

at::Tensor Model::predict(const at::Tensor& parameters, at::Tensor lifted, Tape* tape) const {
    const at::Tensor features = inputs_(parameters);
    const at::Tensor outputs =
        network_->forward(features.to(type_), tape != nullptr ? &tape->network : nullptr);
    const OutputScaling::Scaled scaled = outputs_(features, outputs, lifted.scalar_type());
    if (tape != nullptr) {
        tape->amplitude = scaled.amplitude;
    }
    free_.put(lifted, scaled.coefficients);
    return lifted;
}

void Model::backward(const Tape& tape, const at::Tensor& gradient) {
    network_->backward(tape.network, (free_.take(gradient) * tape.amplitude).to(type_));
}

at::Tensor Model::variation(const at::Tensor& parameters, const at::Tensor& coefficients) const {
    return length(free_.take(coefficients) - outputs_.offset(inputs_(parameters)));
}

std::int64_t Model::weight_count() const {
    std::int64_t total = 0;
    for (const Weights& layer : weights()) {
        total += layer.value.numel();
    }
    return total;
}

State Model::state() const {
    State result;
    for (const Weights& layer : weights()) {
        result.emplace("model/" + layer.name, layer.value);
    }
    nest(result, "scaling", outputs_.state());
    return result;
}

} // namespace iganet
