#include "iganet/train/trainer.h"

#include <bit>
#include <cmath>

#include <fmt/format.h>

#include <ATen/Parallel.h>

#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include "iganet/solve/scouting.h"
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

SolvedCases solve_pilot(Solver& solver, const Inspector& inspector, const CaseTable& cases) {
    inspector.inspect(cases);
    // Training repays any set-up: each of its steps is a short solve of a whole batch.
    scout_for_references(solver, cases, 2000);
    return {solver, inspector, cases};
}

/// The steps 40, 80, 160, …: the error changes its size and kind, but ever more slowly.
bool is_time_to_recalibrate(std::int64_t step) {
    return step % 40 == 0 && std::has_single_bit(static_cast<std::uint64_t>(step / 40));
}

} // namespace

bool inspect_for_training(const Inspector& inspector, const Discretisation& discretisation,
                          const TrainingSettings& settings) {
    const bool may_be_indefinite = inspector.inspect_family().may_be_indefinite;
    require_loss(settings.loss, discretisation, may_be_indefinite);
    return may_be_indefinite;
}

Trainer::Trainer(const Discretisation& discretisation, const ModelSettings& model,
                 const TrainingSettings& settings, const State* saved)
    : settings_(settings), size_(discretisation, model, settings), schedule_(settings),
      inspector_(discretisation),
      may_be_indefinite_(inspect_for_training(inspector_, discretisation, settings)),
      solver_(discretisation, draw(discretisation, settings, Purpose::pilot, 8),
              may_be_indefinite_),
      pilot_(solve_pilot(solver_, inspector_,
                         draw(discretisation, settings, Purpose::pilot, size_.pilot_cases))),
      ladder_(make_ladder(storage_type(settings.network_precision()))),
      validation_(solver_, inspector_,
                  draw(discretisation, settings, Purpose::validation, size_.validation_cases)),
      model_(discretisation, size_.model, size_.precision, settings.seed),
      optimiser_(optimiser_types().at(settings.optimizer)(model_.weights())),
      output_(at::zeros({}, discretisation.options())) {
    if (saved != nullptr) {
        resume(*saved);
    } else {
        calibrate();
    }
}

std::deque<Solver> Trainer::make_ladder(at::ScalarType type) const {
    const Discretisation& discretisation = solver_.discretisation();
    std::deque<Solver> ladder;
    for (const std::vector<int>& points : quadrature_ladder(discretisation)) {
        ladder
            .emplace_back(discretisation.variant(type, points),
                          draw(discretisation, settings_, Purpose::pilot, 8), may_be_indefinite_,
                          settings_.network_precision())
            .use(solver_.references());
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
    correction_steps_ = climb_and_count_steps();
    if (before != std::pair(rung_, correction_steps_)) {
        step_function_ = nullptr;
    }
    if (settings_.correction_steps) {
        return;
    }
    if (references_ == Verdict::untried && !solver_.references() &&
        correction_steps_ > solver_.slabs().cost_of_steps(3)) {
        try_references();
    } else if (references_ == Verdict::untried && solver_.references() && correction_steps_ > 8) {
        try_without_references();
    }
    // A Krylov method that gets nowhere may have stalled at rounding.
    if (correction_steps_ >= most_correction_steps && residual_type() == at::kFloat &&
        may_raise_precision()) {
        rebuild_ladder(at::kDouble, all_references());
        correction_steps_ = climb_and_count_steps();
    }
    const int batch = affordable_batch(
        solver_.discretisation(),
        uses_references() ? solver_.slabs().cost_of_steps(correction_steps_) : correction_steps_);
    if (batch < size_.batch && !settings_.batch && !optimiser_->searches()) {
        size_.batch = batch;
        step_function_ = nullptr;
    }
}

int Trainer::climb_and_count_steps() {
    for (;; ++rung_, floor_.reset()) {
        const auto must_climb = [&](const at::Tensor& floor) {
            return rung_ + 1 < count(ladder_) && !quadrature_suffices(floor, pilot_, model_);
        };
        if (!floor_.defined()) {
            floor_ = correction_floor(loss_solver(), pilot_);
        }
        if (must_climb(floor_)) {
            continue;
        }
        if (settings_.correction_steps || !loss_types().at(settings_.loss).takes_steps) {
            return settings_.correction_steps.value_or(1);
        }
        const int steps = choose_correction_steps(loss_solver(), floor_, pilot_, model_);
        if (steps <= 8) {
            return steps;
        }
        if (const at::Tensor floor = correction_floor(loss_solver(), pilot_, steps);
            !must_climb(floor)) {
            return choose_correction_steps(loss_solver(), floor, pilot_, model_);
        }
    }
}

void Trainer::try_references() {
    references_ = Verdict::rejected;
    if (const auto references = references_among(solver_, pilot_.batch(), pilot_.solutions())) {
        rebuild_ladder(residual_type(), references);
        if (const int steps = climb_and_count_steps();
            solver_.slabs().cost_of_steps(steps) < correction_steps_) {
            references_ = Verdict::taken;
            correction_steps_ = steps;
        } else {
            rebuild_ladder(residual_type(), std::nullopt);
        }
    }
}

void Trainer::try_without_references() {
    rebuild_ladder(residual_type(), std::nullopt);
    if (const int steps = climb_and_count_steps();
        steps <
        std::min<double>(most_correction_steps, solver_.slabs().cost_of_steps(correction_steps_))) {
        references_ = Verdict::dropped;
        correction_steps_ = steps;
    } else {
        references_ = Verdict::rejected;
        rebuild_ladder(residual_type(), solver_.references());
    }
}

std::optional<References> Trainer::all_references() const {
    if (references_ == Verdict::dropped) {
        return std::nullopt;
    }
    return references_ == Verdict::taken
               ? references_among(solver_, pilot_.batch(), pilot_.solutions())
               : solver_.references();
}

void Trainer::rebuild_ladder(at::ScalarType type, const std::optional<References>& references) {
    step_function_ = nullptr;
    floor_.reset();
    if (type != residual_type()) {
        ladder_ = make_ladder(type);
    }
    for (Solver& solver : ladder_) {
        solver.use(references);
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
          {"references", number(references_)},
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
    references_ = static_cast<Verdict>(std::clamp(number("references"), 0.0, 3.0));
    rebuild_ladder(may_raise_precision() && number("single_precision") == 0 ? at::kDouble
                                                                            : residual_type(),
                   all_references());
    rung_ = std::clamp(static_cast<int>(number("quadrature_rung")), 0, count(ladder_) - 1);
}

at::Tensor Trainer::evaluate(const Loss& loss) {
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
            loss(batch.slice(first, chunk), coefficients.slice(0, first, first + chunk),
                 correction_steps_);
        values.push_back(part.value);
        gradients.push_back(part.gradient);
    }
    const auto joined = [](const std::vector<at::Tensor>& parts) {
        return parts.size() == 1 ? parts[0] : at::cat(parts);
    };
    at::Tensor value = joined(values);
    at::Tensor gradient = model_.scaled_gradient(tape, joined(gradients));
    if (optimiser_->searches()) {
        model_.backward(tape, gradient / size_.batch);
        return output_.copy_(value.mean());
    }
    gradient.mul_(gain_);
    const at::Tensor pull = length(gradient);
    if (!solver.is_linear()) {
        // A poor prediction may leave the domain of a formula; its neighbours will draw it back.
        const at::Tensor lost = (pull + value).isfinite().logical_not_();
        value = value.masked_fill(lost & lost.all().logical_not_(), 1);
        gradient.masked_fill_(lost, 0);
        pull.masked_fill_(lost, 0);
    }
    // A case whose solution nearly vanishes has a huge relative error, and must not drown the rest.
    model_.backward(tape, gradient.div_(pull.div_(heaviest_case).clamp_min_(1).mul_(size_.batch)));
    return output_.copy_(value.mean());
}

std::function<void()> Trainer::make_step() {
    input_ =
        at::zeros({std::int64_t{size_.batch} * pilot_.table().parameters + 1}, output_.options());
    std::function<void()> step = [this,
                                  loss = loss_types().at(settings_.loss).make(loss_solver())] {
        optimiser_->step([&] { return evaluate(loss); },
                         input_[-1].to(storage_type(size_.precision)));
    };
    return optimiser_->searches() ? step
                                  : solver_.discretisation().backend().replayable(std::move(step));
}

at::Tensor Trainer::inputs_of(std::int64_t first, std::int64_t steps) const {
    // Each weight of a wider layer must move less, for the same change in what the layer gives.
    std::int64_t widest = 128;
    for (const Weights& layer : model_.weights()) {
        widest = std::max(widest, layer.value.size(1) - 1);
    }
    const double highest = settings_.learning_rate.value_or(optimiser_->default_rate() * 128 /
                                                            static_cast<double>(widest));
    std::vector<double> numbers;
    for (std::int64_t step = first; step < first + steps; ++step) {
        std::ranges::copy(cases_of(step).values, std::back_inserter(numbers));
        numbers.push_back(
            highest * optimiser_->bias_correction(step) *
            schedule_.rate(step, seconds_ + static_cast<double>(step - step_) * seconds_per_step_));
    }
    return to_tensor(numbers, {steps, -1}, input_.options());
}

CaseTable Trainer::cases_of(std::int64_t step) const {
    const int columns = pilot_.table().parameters;
    const std::int64_t start = optimiser_->searches() ? 0 : step * size_.batch;
    CaseTable table{size_.batch, columns, std::vector<double>(std::int64_t{size_.batch} * columns)};
    at::parallel_for(0, size_.batch, 1 + 8192 / (columns + 1),
                     [&](std::int64_t first, std::int64_t last) {
                         std::ranges::copy(draw_cases(solver_.discretisation().problem().parameters,
                                                      Draws(settings_.seed, Purpose::training),
                                                      start + first, last - first, outer_every)
                                               .values,
                                           table.values.begin() + first * columns);
                     });
    return table;
}

void Trainer::advance(std::int64_t limit) {
    const Stopwatch watch;
    limit = std::min({limit, schedule_.steps().value_or(limit), (step_ / stride + 1) * stride});
    const auto affordable =
        static_cast<std::int64_t>(seconds_per_step_ > 0 ? 0.05 / seconds_per_step_ : 1);
    const std::int64_t steps =
        std::clamp<std::int64_t>(affordable, 1, std::max<std::int64_t>(1, limit - step_));

    const at::Tensor outputs = at::empty({steps}, output_.options());
    if (!step_function_) {
        step_function_ = make_step();
    }
    // Functions and shapes take long to draw, so each step's are drawn while the device works on
    // the last.
    const std::int64_t together =
        pilot_.table().parameters > count(solver_.discretisation().problem().parameters) ? 1
                                                                                         : steps;
    at::Tensor inputs;
    for (std::int64_t i = 0; i < steps; ++i) {
        if (i % together == 0) {
            inputs = inputs_of(step_ + i, together);
        }
        input_.copy_(inputs[i % together]);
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
        inspector_.inspect(cases_of(step));
    } catch (const InputError& error) {
        cause = error.what();
    }
    throw RunError(fmt::format("the loss is not finite at step {}: {}", step + 1, cause));
}

Validation Trainer::validate() {
    const Stopwatch watch;
    const at::Tensor errors = validation_.errors(validation_.predictions(model_));
    const Validation result{errors.mean().item<double>(), errors.max().item<double>(),
                            errors.median().item<double>()};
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
