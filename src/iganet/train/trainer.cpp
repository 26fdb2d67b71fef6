#include "iganet/train/trainer.h"

#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include "iganet/train/calibration.h"

namespace iganet {
namespace {

/// The most steps between two looks at the clock and the loss.
constexpr std::int64_t stride = 10;
/// The most that one case may pull, in units of a typical one.
constexpr double heaviest_case = 10;
/// This costs a tenth in the mean error, and cuts that at the corners of the ranges to a quarter.
constexpr int outer_every = 4;

CaseTable draw(const Discretisation& discretisation, const TrainingSettings& settings,
               Purpose purpose, std::int64_t cases) {
    return draw_cases(discretisation.problem().parameters, Draws(settings.seed, purpose), 0, cases);
}

/// The steps 40, 80, 160, …: the error changes its size and kind, but ever more slowly.
bool is_time_to_recalibrate(std::int64_t step) {
    return step % 40 == 0 && std::has_single_bit(static_cast<std::uint64_t>(step / 40));
}

} // namespace

Trainer::Trainer(const Discretisation& discretisation, const ModelSettings& model,
                 const TrainingSettings& settings, const State* saved)
    : settings_(settings), size_(discretisation, model, settings), schedule_(settings),
      inspector_(discretisation), may_be_indefinite_(inspector_.inspect_family().may_be_indefinite),
      solver_(discretisation, draw(discretisation, settings, Purpose::pilot, 8),
              may_be_indefinite_),
      ladder_(make_ladder(storage_type(settings.network_precision()))),
      pilot_(solver_, inspector_,
             draw(discretisation, settings, Purpose::pilot, size_.pilot_cases)),
      validation_(solver_, inspector_,
                  draw(discretisation, settings, Purpose::validation, size_.validation_cases)),
      model_(discretisation, size_.model, settings.network_precision(), settings.seed),
      optimiser_(optimiser_types().at(settings.optimizer)(model_.weights())),
      loss_function_(loss_types().at(settings.loss)),
      output_(at::zeros({}, discretisation.options())) {
    if (saved != nullptr) {
        resume(*saved);
    } else {
        calibrate();
    }
    input_ = at::zeros({std::int64_t{size_.batch} * pilot_.table().parameters + 1},
                       discretisation.options());
}

std::vector<Solver> Trainer::make_ladder(at::ScalarType type) const {
    const Discretisation& discretisation = solver_.discretisation();
    std::vector<Solver> ladder;
    for (const std::vector<int>& points : quadrature_ladder(discretisation)) {
        ladder.emplace_back(discretisation.variant(type, points),
                            draw(discretisation, settings_, Purpose::pilot, 8), may_be_indefinite_,
                            settings_.network_precision());
    }
    return ladder;
}

bool Trainer::may_raise_precision() const {
    return !settings_.precision || is_reduced(*settings_.precision);
}

void Trainer::calibrate() {
    model_.fit_scaling(pilot_.batch().parameters, pilot_.solutions());
    gain_ = gradient_gain(pilot_, model_);
    if (may_raise_precision() &&
        !single_precision_suffices(solver_, ladder_.back(), pilot_, model_)) {
        ladder_ = make_ladder(at::kDouble);
    }
    recalibrate();
}

void Trainer::recalibrate() {
    const std::pair before(rung_, correction_steps_);
    if (!floor_.defined()) {
        floor_ = correction_floor(loss_solver(), pilot_);
    }
    while (rung_ + 1 < count(ladder_) && !quadrature_suffices(floor_, pilot_, model_)) {
        ++rung_;
        floor_ = correction_floor(loss_solver(), pilot_);
    }
    correction_steps_ = settings_.correction_steps
                            ? *settings_.correction_steps
                            : choose_correction_steps(loss_solver(), floor_, pilot_, model_);
    if (before != std::pair(rung_, correction_steps_)) {
        step_function_ = nullptr;
    }
}

State Trainer::tensors() const {
    State result = model_.state();
    nest(result, "optimizer", optimiser_->state());
    return result;
}

State Trainer::state() const {
    State result = tensors();
    const auto number = [](auto value) {
        return at::full({1}, static_cast<double>(value), at::kDouble);
    };
    nest(result, "training",
         {{"step", number(step_)},
          {"seconds", number(seconds_)},
          {"loss", number(loss_)},
          {"batch", number(size_.batch)},
          {"gain", number(gain_)},
          {"correction_steps", number(correction_steps_)},
          {"quadrature_rung", number(rung_)},
          {"single_precision", number(residual_type() == at::kFloat)}});
    return result;
}

void Trainer::resume(const State& saved) {
    const State own = state();
    restore(own, saved);
    const auto number = [&](const std::string& name) {
        return own.at("training/" + name).item<double>();
    };
    step_ = static_cast<std::int64_t>(number("step"));
    seconds_ = number("seconds");
    loss_ = number("loss");
    size_.batch = settings_.batch.value_or(static_cast<int>(number("batch")));
    gain_ = number("gain");
    correction_steps_ =
        settings_.correction_steps.value_or(static_cast<int>(number("correction_steps")));
    if (may_raise_precision() && number("single_precision") == 0) {
        ladder_ = make_ladder(at::kDouble);
    }
    rung_ = std::clamp(static_cast<int>(number("quadrature_rung")), 0, count(ladder_) - 1);
}

void Trainer::take_step() {
    const Solver& solver = loss_solver();
    const std::int64_t chunk = solver.discretisation().cases_at_once();
    const at::Tensor parameters =
        input_.slice(0, 0, -1).view({size_.batch, pilot_.table().parameters});
    const Batch batch = solver.discretisation().batch(parameters);
    Model::Tape tape;
    const at::Tensor coefficients = model_.predict(parameters, solver.lift()(batch), &tape);
    std::vector<at::Tensor> values;
    std::vector<at::Tensor> gradients;
    for (std::int64_t first = 0; first < size_.batch; first += chunk) {
        const LossValues part =
            loss_function_(solver, batch.slice(first, chunk),
                           coefficients.slice(0, first, first + chunk), correction_steps_);
        values.push_back(part.value);
        gradients.push_back(part.gradient);
    }
    const auto joined = [](const std::vector<at::Tensor>& parts) {
        return parts.size() == 1 ? parts[0] : at::cat(parts);
    };
    output_.copy_(joined(values).mean());
    const at::Tensor gradient = joined(gradients);
    // A case whose solution nearly vanishes has a huge relative error, and must not drown the rest.
    tape.amplitude =
        (tape.amplitude * gain_).minimum(heaviest_case / length(gradient)) / size_.batch;
    model_.backward(tape, gradient);
    optimiser_->step(input_[-1].to(model_.weights().front().value.scalar_type()));
}

CaseTable Trainer::cases_of(std::int64_t first_step, std::int64_t steps) const {
    return draw_cases(solver_.discretisation().problem().parameters,
                      Draws(settings_.seed, Purpose::training), first_step * size_.batch,
                      steps * size_.batch, outer_every);
}

void Trainer::advance(std::int64_t limit) {
    const Stopwatch watch;
    limit = std::min({limit, schedule_.steps().value_or(limit), (step_ / stride + 1) * stride});
    const auto affordable =
        static_cast<std::int64_t>(seconds_per_step_ > 0 ? 0.03 / seconds_per_step_ : 1);
    const std::int64_t steps =
        std::clamp<std::int64_t>(affordable, 1, std::max<std::int64_t>(1, limit - step_));

    // Each weight of a wider layer must move less, for the same change in what the layer gives.
    const double highest = settings_.learning_rate.value_or(
        optimiser_->default_rate() * std::min(1.0, 128.0 / size_.model.width));
    std::vector<double> rates;
    for (std::int64_t i = 0; i < steps; ++i) {
        rates.push_back(
            highest * optimiser_->bias_correction(step_ + i) *
            schedule_.rate(step_ + i, seconds_ + static_cast<double>(i) * seconds_per_step_));
    }
    const at::Tensor inputs =
        at::cat({to_tensor(cases_of(step_, steps).values, {steps, input_.size(0) - 1}, at::kDouble),
                 to_tensor(rates, {steps, 1}, at::kDouble)},
                1)
            .to(input_.device());
    const at::Tensor outputs = at::empty({steps}, output_.options());
    if (!step_function_) {
        step_function_ = solver_.discretisation().backend().replayable([this] { take_step(); });
    }
    for (std::int64_t i = 0; i < steps; ++i) {
        input_.copy_(inputs[i]);
        step_function_();
        outputs[i].copy_(output_);
        optimiser_->maintain(step_ + i + 1);
    }
    loss_ = 0;
    for (const double loss : to_vector(outputs)) {
        if (!std::isfinite(loss)) {
            explain_failure(step_);
        }
        loss_ += loss / static_cast<double>(steps);
        ++step_;
    }
    seconds_per_step_ = watch.seconds() / static_cast<double>(steps);
    if (is_time_to_recalibrate(step_)) {
        recalibrate();
    }
    seconds_ += watch.seconds();
}

void Trainer::explain_failure(std::int64_t step) const {
    std::string cause =
        "training diverged; try a lower training.learning_rate, or training.precision \"float64\"";
    try {
        inspector_.inspect(cases_of(step, 1));
    } catch (const InputError& error) {
        cause = error.what();
    }
    throw RunError(fmt::format("the loss is not finite at step {}: {}", step + 1, cause));
}

Validation Trainer::validate() {
    const Stopwatch watch;
    const at::Tensor errors = validation_.errors(validation_.predictions(model_));
    const Validation result{errors.mean().item<double>(), errors.max().item<double>()};
    if (!std::isfinite(result.max)) {
        explain_failure(std::max<std::int64_t>(step_ - 1, 0));
    }
    seconds_ += watch.seconds();
    return result;
}

bool Trainer::finished(bool extend) {
    return progress() >= 1 && !(extend && schedule_.extend_beyond(step_));
}

} // namespace iganet
