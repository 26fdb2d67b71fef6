#include "iganet/model/reduced_model.h"

#include <ATen/ops/arange.h>

#include "iganet/base/error.h"
#include "iganet/solve/levels.h"

namespace iganet {
namespace {

/// A trend has slopes only from so many cases more than it has coefficients.
constexpr int spare_trend_cases = 2;
/// The offsets are fitted to about so many coefficients of each case, at most.
constexpr std::int64_t max_offset_coefficients = 20'000;
/// Keeps the exponential of a size finite, far outside the ranges.
constexpr double max_log_size = 50;

/// On a logarithmic scale, a parameter's linear feature is a spike at one end, which a radial layer
/// could not undo.
at::Tensor on_own_scales(const Parameters& family, const at::Tensor& features) {
    at::Tensor kept = features.clone();
    for (int column = 0; const Parameter& parameter : family) {
        if (parameter.varies() && parameter.logarithmic) {
            kept.select(1, column).zero_();
        }
        column += parameter.varies() ? 1 : 0;
    }
    return kept;
}

at::Tensor design_for(const at::Tensor& features) {
    return trend_design(features.size(0) > features.size(1) + spare_trend_cases ? features
                                                                                : 0 * features);
}

} // namespace

ReducedModel::ReducedModel(const Discretisation& discretisation, ModelSettings settings,
                           Precision precision, std::uint64_t seed)
    : discretisation_(discretisation), settings_(std::move(settings)), precision_(precision),
      seed_(seed), inputs_(discretisation), basis_(discretisation),
      field_of_(
          to_indices(discretisation.space().field_of_each(), discretisation.backend().device())),
      offsets_(at::zeros({inputs_.features().size() + 1, fields()}, discretisation.options())),
      amplitudes_(at::zeros_like(offsets_)) {}

void ReducedModel::fit_offsets(const at::Tensor& parameters, const at::Tensor& solutions) {
    const Levels levels(discretisation_);
    const auto [least, greatest] = levels.bounds(discretisation_.batch(parameters), solutions);
    const at::Tensor design = design_for(inputs_.features()(parameters));

    const std::int64_t stride = 1 + solutions.size(1) / max_offset_coefficients;
    for (int field = 0; field < fields(); ++field) {
        const auto own = [&](const at::Tensor& all) {
            return on_host(
                discretisation_.field(field).take(all).slice(1, 0, std::nullopt, stride));
        };
        offsets_.narrow(1, field, 1)
            .copy_(fit_offset(design, own(solutions),
                              {own(levels.spread(least)), own(levels.spread(greatest))}));
    }
    inputs_.fit(parameters);
}

at::Tensor ReducedModel::offsets(const at::Tensor& parameters) const {
    const at::Tensor by_field = field_offsets(parameters);
    return fields() == 1 ? by_field : by_field.index_select(1, field_of_);
}

void ReducedModel::fit_amplitudes(const at::Tensor& parameters, const at::Tensor& lengths) {
    // Near solutions that vanish, the logarithm has no slope that would hold elsewhere.
    const at::Tensor design = design_for(
        on_own_scales(discretisation_.problem().parameters, inputs_.features()(parameters)) *
        (all_of(lengths > 0) ? 1 : 0));
    for (int field = 0; field < fields(); ++field) {
        amplitudes_.narrow(1, field, 1)
            .copy_(fit_log_size(design, on_host(lengths.narrow(1, field, 1))));
    }
    network_.reset();
}

at::Tensor ReducedModel::amplitudes(const at::Tensor& parameters) const {
    return trend_at(amplitudes_, inputs_.features()(parameters)).exp();
}

void ReducedModel::start_network(const at::Tensor& mean, const at::Tensor& spread) {
    mean_ = mean;
    spread_ = spread;
    network_ = make_perceptron(
        settings_,
        {inputs_.size(), mean.size(0), mean.options().dtype(storage_type(precision_)), precision_},
        Draws(seed_, Purpose::weights));
}

at::Tensor ReducedModel::network_inputs(const at::Tensor& parameters) const {
    return inputs_(parameters, inputs_.features()(parameters)).to(storage_type(precision_));
}

at::Tensor ReducedModel::network_outputs(const at::Tensor& parameters) const {
    return mean_.addcmul(spread_, network_->forward(network_inputs(parameters), nullptr))
        .slice(1, 0, fields() + basis_.size());
}

at::Tensor ReducedModel::scaled_coordinates(const at::Tensor& parameters,
                                            const at::Tensor& outputs) const {
    const at::Tensor factors =
        amplitudes(parameters) * outputs.narrow(1, 0, fields()).clamp_max(max_log_size).exp();
    const at::Tensor coordinates = outputs.slice(1, fields());
    return coordinates * factors.index_select(1, basis_.fields().narrow(0, 0, coordinates.size(1)));
}

at::Tensor ReducedModel::decode(const at::Tensor& parameters, const at::Tensor& outputs) const {
    return basis_.expand(scaled_coordinates(parameters, outputs)).add_(offsets(parameters));
}

at::Tensor ReducedModel::operator()(const at::Tensor& parameters) const {
    return decode(parameters, outputs(parameters));
}

at::Tensor ReducedModel::linear_coordinates(const at::Tensor& parameters) const {
    return at::cat({scaled_coordinates(parameters, outputs(parameters)), field_offsets(parameters)},
                   1);
}

at::Tensor ReducedModel::linear_basis() const {
    return at::cat(
        {basis_.modes().slice(0, 0, used_modes()).to(at::kDouble),
         (field_of_ == at::arange(fields(), field_of_.options()).unsqueeze(1)).to(at::kDouble)});
}

std::int64_t ReducedModel::used_modes() const {
    return std::min(basis_.size(), (radial_ ? radial_->weights.size(1) : mean_.size(0)) - fields());
}

std::int64_t ReducedModel::weight_count() const {
    return used_modes() * basis_.modes().size(1) +
           (radial_ ? radial_->weights.numel() : count_weights(network_->weights()));
}

State ReducedModel::state() const {
    State model = basis_.state();
    State scaling = inputs_.state();
    scaling.insert({{"offsets", offsets_}, {"amplitudes", amplitudes_}});
    if (radial_) {
        model.merge(radial_->state());
    }
    if (network_) {
        for (const Weights& layer : network_->weights()) {
            model.emplace(layer.name, layer.value);
        }
        scaling.insert({{"mean", mean_}, {"spread", spread_}});
    }
    State result;
    nest(result, "model", model);
    nest(result, "scaling", scaling);
    return result;
}

void ReducedModel::load(const State& state) {
    basis_.load(state);
    const auto options = discretisation_.options();
    if (state.contains("model/radial_weights")) {
        radial_ = RadialLayer::from(state, discretisation_.problem().parameters, options.device());
        if (const std::int64_t modes = radial_->weights.size(1) - fields();
            modes < 1 || modes > basis_.size()) {
            throw InputError("the dataset /model/radial_weights does not fit the modes");
        }
    }
    if (!radial_ || state.contains("scaling/mean")) {
        const at::Tensor mean = taken(state, "scaling/mean", {any_size}, options);
        if (mean.size(0) <= fields()) {
            throw InputError("the dataset /scaling/mean does not fit the fields");
        }
        start_network(mean, at::empty_like(mean));
    }
    State rest = this->state();
    rest.erase("model/modes"); // It may be large, and is there already.
    restore(rest, state);
}

} // namespace iganet
