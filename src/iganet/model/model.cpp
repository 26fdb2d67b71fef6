#include "iganet/model/model.h"

#include "iganet/linear/krylov.h"

namespace iganet {

Model::Model(const Discretisation& discretisation, const ModelSettings& settings,
             Precision precision, std::uint64_t seed)
    : discretisation_(discretisation), free_(free_coefficients(discretisation)),
      linear_constraints_(discretisation), type_(storage_type(precision)),
      encoding_(settings.works_on_grid() ? make_grid_encoding(discretisation, settings.input_step)
                                         : make_flat_encoding(discretisation)) {
    NetworkShape shape = encoding_->shape();
    shape.options = discretisation.options().dtype(type_);
    shape.products = precision;
    network_ = network_types().at(settings.type)(settings, shape, Draws(seed, Purpose::weights));
}

at::Tensor Model::predict(const at::Tensor& parameters, at::Tensor lifted, Tape* tape) const {
    const auto [inputs, offset, amplitude] = encoding_->encode(parameters, lifted.scalar_type());
    const at::Tensor outputs =
        network_->forward(inputs.to(type_), tape != nullptr ? &tape->network : nullptr);
    if (tape != nullptr) {
        tape->amplitude = amplitude;
    }
    free_.put(lifted, offset.addcmul(amplitude, encoding_->decode(outputs)));
    linear_constraints_.project(lifted);
    if (linear_constraints_.has_pressure_null_space()) {
        linear_constraints_.remove_mean_pressure(discretisation_.batch(parameters), lifted);
    }
    return lifted;
}

at::Tensor Model::scaled_gradient(const Tape& tape, const at::Tensor& gradient) const {
    linear_constraints_.project(gradient);
    return free_.take(gradient) * tape.amplitude;
}

void Model::backward(const Tape& tape, const at::Tensor& gradient) {
    network_->backward(tape.network, encoding_->backward(gradient).to(type_));
}

at::Tensor Model::variation(const at::Tensor& parameters, const at::Tensor& coefficients,
                            const at::Tensor& units) const {
    return length((free_.take(coefficients) - encoding_->encode(parameters, at::kDouble).offset) /
                  free_.take(units.expand_as(coefficients)));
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
    nest(result, "scaling", encoding_->state());
    return result;
}

} // namespace iganet
