#include "iganet/train/stepper.h"

namespace iganet {
namespace {

/// Each case's gradient is clipped to this norm, in units of a typical one.
constexpr double max_gradient_norm = 10;

} // namespace

Stepper::Stepper(Model& model, const std::string& optimiser, const Exchange& exchange)
    : model_(&model), exchange_(exchange), searches_(optimiser_types().at(optimiser).searches),
      output_(at::zeros({2}, model.discretisation().options())) {
    if (exchange.ranks().size() > 1 && !searches_) {
        shares_.emplace(model.weights(), exchange);
    }
    optimiser_ =
        optimiser_types().at(optimiser).make(shares_ ? shares_->own() : model.weights(), exchange);
}

void Stepper::prepare(Plan plan) {
    plan_ = std::move(plan);
    const Parameters& parameters = model_->discretisation().problem().parameters;
    input_ = output_.new_zeros({exchange_.ranks().share(plan_.batch).size *
                                    coefficient_column(parameters, count(parameters)) +
                                1});
    step_ = searches_ ? make_search() : make_step();
}

void Stepper::differentiate(const at::Tensor& parameters, const at::Tensor& output) const {
    const DiscreteSystem& system = *plan_.system;
    const std::int64_t chunk = system.discretisation().cases_at_once();
    const Batch batch = system.discretisation().batch(parameters);
    Model::Tape tape;
    const at::Tensor coefficients = model_->predict(parameters, system.lift()(batch), &tape);
    std::vector<at::Tensor> values;
    std::vector<at::Tensor> gradients;
    for (std::int64_t first = 0; first < batch.size(); first += chunk) {
        const LossValues part =
            plan_.loss(batch.slice(first, chunk), coefficients.slice(0, first, first + chunk),
                       plan_.correction_steps);
        values.push_back(part.value);
        gradients.push_back(part.gradient);
    }
    const auto joined = [](const std::vector<at::Tensor>& parts) {
        return parts.size() == 1 ? parts[0] : at::cat(parts);
    };
    at::Tensor value = joined(values);
    const at::Tensor gradient = model_->scaled_gradient(tape, joined(gradients));
    if (searches_) {
        gradient.div_(plan_.batch);
    } else {
        const at::Tensor norm = length(gradient.mul_(plan_.gain));
        if (!system.is_linear()) {
            // A poor prediction may leave the domain of a formula; its neighbours will draw it
            // back.
            const at::Tensor lost = (norm + value).isfinite().logical_not_();
            value = value.masked_fill(lost, 1);
            gradient.masked_fill_(lost, 0);
            norm.masked_fill_(lost, 0);
            output[1].copy_(lost.sum());
        }
        // A case whose solution nearly vanishes has a huge relative error, and must not drown the
        // rest.
        gradient.div_(norm.div_(max_gradient_norm).clamp_min_(1).mul_(plan_.batch));
    }
    model_->backward(tape, gradient);
    output[0].copy_(value.sum());
}

void Stepper::differentiate_input() const {
    const std::int64_t cases = exchange_.ranks().share(plan_.batch).size;
    const at::Tensor parameters = input_.slice(0, 0, -1).view(
        {cases, (input_.numel() - 1) / std::max<std::int64_t>(cases, 1)});
    if (cases > 0 && cases <= plan_.cases_at_once) {
        differentiate(parameters, output_);
        return;
    }
    std::vector<at::Tensor> results = {output_};
    std::ranges::transform(model_->weights(), std::back_inserter(results), &Weights::gradient);
    std::vector<at::Tensor> sums;
    for (const at::Tensor& result : results) {
        sums.push_back(at::zeros_like(result));
    }
    for (std::int64_t first = 0; first < cases; first += plan_.cases_at_once) {
        differentiate(parameters.slice(0, first, first + plan_.cases_at_once), output_);
        for (int i = 0; i < count(sums); ++i) {
            sums[i] += results[i];
        }
    }
    for (int i = 0; i < count(sums); ++i) {
        results[i].copy_(sums[i]);
    }
}

std::function<void()> Stepper::make_step() const {
    const Backend& backend = model_->discretisation().backend();
    const auto update = [this, type = model_->weights().front().value.scalar_type()] {
        optimiser_->step(nullptr, input_[-1].to(type));
    };
    if (!shares_) {
        return backend.replayable([this, update] {
            differentiate_input();
            update();
        });
    }
    const WeightShares* shares = &*shares_;
    const auto descend = backend.replayable([this, shares] {
        differentiate_input();
        shares->pack_gradients();
    });
    const auto update_own = backend.replayable([update, shares] {
        update();
        shares->pack_values();
    });
    const auto update_all = backend.replayable([shares] { shares->unpack_values(); });
    return [=] {
        descend();
        shares->sum_gradients();
        update_own();
        shares->gather_values();
        update_all();
    };
}

std::function<void()> Stepper::make_search() const {
    const Optimiser::Objective objective = [this] {
        differentiate_input();
        for (const Weights& layer : model_->weights()) {
            exchange_.sum(layer.gradient);
        }
        const at::Tensor loss = output_[0] / plan_.batch;
        exchange_.sum(loss);
        return loss;
    };
    return [this, objective] { optimiser_->step(objective, {}); };
}

const at::Tensor& Stepper::step(const at::Tensor& input, std::int64_t steps_done) {
    input_.copy_(input);
    step_();
    optimiser_->maintain(steps_done + 1);
    return output_;
}

State Stepper::state() const {
    State result = shares_ ? shares_->joined(optimiser_->state()) : optimiser_->state();
    result.merge(optimiser_->common_state());
    return result;
}

void Stepper::load(const State& saved) const {
    restore(optimiser_->common_state(), saved);
    State own;
    for (const auto& entry : optimiser_->state()) {
        own.emplace(entry.first, saved.at(entry.first));
    }
    restore(optimiser_->state(), shares_ ? shares_->parts_of(own) : own);
}

} // namespace iganet
