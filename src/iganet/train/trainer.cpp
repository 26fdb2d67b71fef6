#include "iganet/train/trainer.h"

#include <bit>
#include <cmath>

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include "iganet/base/text.h"
#include "iganet/solve/strategy.h"
#include "iganet/train/calibration.h"

namespace iganet {
namespace {

/// This costs a tenth in the mean error, and cuts that at the corners of the ranges to a quarter.
constexpr int outer_every = 4;
/// Training repays any set-up, as each of its steps is a short solve of a whole batch.
constexpr double solves_of_a_run = 2000;
/// Calibration recurs at this step and at each doubling of it: the error changes its size and kind,
/// but ever more slowly.
constexpr int first_recalibration_step = 40;
/// The default rate is for layers up to this width. Each weight of a wider layer must move less,
/// for the same change in what the layer gives.
constexpr int default_rate_width = 128;
/// The grain size of the threads that draw cases, in numbers drawn.
constexpr int draw_grain_size = 8192;
/// The steps between two looks at the clock and the loss take about this long at most.
constexpr double max_seconds_per_advance = 0.05;
/// A checkpoint holds its step as a double, which counts exactly up to here.
constexpr double max_saved_step = 0x1p53;
/// A checkpoint with a higher quadrature level is refused.
constexpr int max_saved_quadrature_level = 100;

CaseTable draw(const Discretisation& discretisation, const TrainingSettings& settings,
               Purpose purpose, std::int64_t cases) {
    return draw_cases(discretisation.problem().parameters, Draws(settings.seed, purpose), 0, cases);
}

[[noreturn]] void fail_at(std::int64_t step, std::string_view cause) {
    throw RunError(fmt::format("the loss is not finite at step {}: {}", step + 1, cause));
}

} // namespace

bool check_for_training(const CaseChecker& checker, const Discretisation& discretisation,
                        const TrainingSettings& settings) {
    const bool may_be_indefinite = checker.check_family().may_be_indefinite;
    require_loss(settings.loss, discretisation, may_be_indefinite);
    return may_be_indefinite;
}

Trainer::Trainer(const Discretisation& discretisation, const ModelSettings& model,
                 const TrainingSettings& settings, const State* saved, const Ranks& ranks)
    : settings_(settings), exchange_(ranks, discretisation.backend()),
      size_(discretisation, model, settings, ranks), schedule_(settings), checker_(discretisation),
      solver_(fit_solver(discretisation)),
      pilot_(solver_.logged_as("pilot"), checker_,
             draw(discretisation, settings, Purpose::pilot, size_.pilot_cases), ranks),
      validation_(solver_.logged_as("validate"), checker_,
                  draw(discretisation, settings, Purpose::validation, size_.validation_cases),
                  ranks),
      model_(discretisation, size_.model, size_.precision, settings.seed),
      corrector_(solver_, pilot_, model_, settings),
      stepper_(model_, settings.optimizer, exchange_) {
    if (saved != nullptr) {
        resume(*saved);
    } else {
        start();
    }
}

Solver Trainer::fit_solver(const Discretisation& discretisation) const {
    const bool may_be_indefinite = check_for_training(checker_, discretisation, settings_);
    const CaseTable pilot = draw(discretisation, settings_, Purpose::pilot, size_.pilot_cases);
    checker_.check(pilot);
    return make_solver(make_system(discretisation, may_be_indefinite), pilot,
                       workload::Solves{pilot, solves_of_a_run});
}

bool Trainer::searches() const { return optimiser_types().at(settings_.optimizer).searches; }

void Trainer::start() {
    // Ranks may round differently, so whatever each has measured, that of the first counts.
    model_.fit_scaling(pilot_.batch().parameters, pilot_.solutions());
    for (const auto& entry : model_.state()) {
        copy_from_first(ranks(), entry.second);
    }
    gain_ = ranks().of_first(gradient_gain(pilot_, model_));
    corrector_.choose_precision();
    calibrate();
}

void Trainer::calibrate() {
    const Stopwatch watch;
    const std::pair before(corrector_.choice(), size_.batch);
    corrector_.calibrate();
    corrector_.adopt(ranks().of_first(corrector_.choice()));
    if (!settings_.batch && !searches()) {
        size_.batch = ranks().of_first(std::min(
            size_.batch, affordable_batch(solver_.discretisation(),
                                          preconditioner().solve_cost(correction_steps()))));
    }
    has_plan_ = has_plan_ && before == std::pair(corrector_.choice(), size_.batch);
    spdlog::debug("loss      at step {}: {} with {}, quadrature level {}, {}", step_,
                  counted(correction_steps(), "Krylov step"), preconditioner().name(),
                  corrector_.choice().quadrature_level,
                  corrector_.choice().type == at::kFloat ? "float32" : "float64");
    calibrated_step_ = step_;
    seconds_to_calibrate_ = ranks().of_first(watch.seconds());
}

bool Trainer::is_time_to_calibrate() const {
    return step_ != calibrated_step_ && step_ % first_recalibration_step == 0 &&
           std::has_single_bit(static_cast<std::uint64_t>(step_ / first_recalibration_step));
}

double Trainer::seconds_to_prepare() const {
    return is_time_to_calibrate() ? seconds_to_calibrate_ : 0;
}

void Trainer::prepare() {
    if (is_time_to_calibrate()) {
        calibrate();
        seconds_ += seconds_to_calibrate_;
    }
    if (!std::exchange(has_plan_, true)) {
        const KrylovSolver& solver = corrector_.solver();
        stepper_.prepare(
            {solver.system,
             loss_types().at(settings_.loss).make(solver, pilot_.table(), pilot_.has_offsets()),
             correction_steps(), gain_, size_.batch, size_.cases_at_once});
    }
}

State Trainer::state() const {
    State result = model_.state();
    nest(result, "optimizer", stepper_.state());
    const auto number = [](auto value) {
        return at::full({1}, static_cast<double>(value), at::kDouble);
    };
    const Corrector::Choice& choice = corrector_.choice();
    nest(result, "training",
         {{"step", number(step_)},
          {"seconds", number(seconds_)},
          {"loss", number(loss_)},
          {"batch", number(size_.batch)},
          {"gain", number(gain_)},
          {"correction_steps", number(choice.steps)},
          {"quadrature_rung", number(choice.quadrature_level)},
          {"references", number(choice.trial)},
          {"single_precision", number(choice.type == at::kFloat)}});
    return result;
}

void Trainer::resume(const State& saved) {
    State own = state();
    const State optimiser = within(saved, "optimizer");
    std::erase_if(own, [&](const auto& entry) {
        return optimiser.empty() && entry.first.starts_with("optimizer/");
    });
    restore(own, saved);
    if (!optimiser.empty()) {
        stepper_.load(optimiser);
    }
    const auto number = [&](const std::string& name, double least, double most) {
        const auto value = own.at("training/" + name).item<double>();
        if (!(value >= least && value <= most)) {
            throw InputError(fmt::format("the dataset /training/{} cannot be {}", name, value));
        }
        return value;
    };
    const auto whole = [&](const std::string& name, int least, int most) {
        return static_cast<int>(number(name, least, most));
    };
    step_ = static_cast<std::int64_t>(number("step", 0, max_saved_step));
    seconds_ = number("seconds", 0, HUGE_VAL);
    loss_ = number("loss", -HUGE_VAL, HUGE_VAL);
    gain_ = number("gain", 0, HUGE_VAL);
    size_.batch = settings_.batch.value_or(whole("batch", 1, TrainingSettings::largest_batch));
    corrector_.adopt({whole("quadrature_rung", 0, max_saved_quadrature_level),
                      whole("correction_steps", 1, TrainingSettings::max_correction_steps),
                      static_cast<Corrector::Trial>(whole("references", 0, 3)),
                      whole("single_precision", 0, 1) == 1 ? at::kFloat : at::kDouble});
    schedule_.extend_beyond(step_ - 1);
}

at::Tensor Trainer::inputs_of(std::int64_t first, std::int64_t steps) const {
    std::int64_t widest = default_rate_width;
    for (const Weights& layer : model_.weights()) {
        widest = std::max(widest, layer.value.size(1) - 1);
    }
    const Optimiser& optimiser = stepper_.optimiser();
    const double highest = settings_.learning_rate.value_or(
        optimiser.default_rate() * default_rate_width / static_cast<double>(widest));
    std::vector<double> numbers;
    for (std::int64_t step = first; step < first + steps; ++step) {
        std::ranges::copy(cases_of(step, ranks().share(size_.batch)).values,
                          std::back_inserter(numbers));
        numbers.push_back(
            highest * optimiser.bias_correction(step) *
            schedule_.rate(step, seconds_ + static_cast<double>(step - step_) * seconds_per_step_));
    }
    return to_tensor(numbers, {steps, -1}, solver_.discretisation().options());
}

CaseTable Trainer::cases_of(std::int64_t step, const Ranks::Share& share) const {
    const int columns = pilot_.table().parameters;
    const std::int64_t start = (searches() ? 0 : step * size_.batch) + share.first;
    CaseTable table{share.size, columns, std::vector<double>(share.size * columns)};
    at::parallel_for(0, share.size, 1 + draw_grain_size / (columns + 1),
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
    prepare();
    const Stopwatch watch;
    limit = std::min({limit, schedule_.steps().value_or(limit),
                      (step_ / Schedule::stride + 1) * Schedule::stride});
    const auto affordable = static_cast<std::int64_t>(
        seconds_per_step_ > 0 ? max_seconds_per_advance / seconds_per_step_ : 1);
    const std::int64_t steps =
        std::clamp<std::int64_t>(affordable, 1, std::max<std::int64_t>(1, limit - step_));

    // Functions and shapes take long to draw, so each step's are drawn while the device works on
    // the last.
    const std::int64_t together =
        pilot_.table().parameters > count(solver_.discretisation().problem().parameters) ? 1
                                                                                         : steps;
    const at::Tensor outputs = at::empty({steps, 2}, solver_.discretisation().options());
    at::Tensor inputs;
    for (std::int64_t i = 0; i < steps; ++i) {
        if (i % together == 0) {
            inputs = inputs_of(step_ + i, together);
        }
        outputs[i].copy_(stepper_.step(inputs[i % together], step_ + i));
    }
    count_steps(outputs.cpu());
    const double taken = ranks().of_first(watch.seconds());
    seconds_per_step_ = taken / static_cast<double>(steps);
    seconds_ += taken;
}

void Trainer::count_steps(const at::Tensor& outputs) {
    sum_over(ranks(), outputs);
    const std::span<const double> numbers = span_of(outputs);
    bool checked = false;
    for (std::size_t i = 0; i < numbers.size(); i += 2, ++step_) {
        const double loss = numbers[i] / size_.batch;
        const double lost = numbers[i + 1];
        if (!std::isfinite(loss) || lost == size_.batch) {
            explain_failure(step_);
        }
        // A case that is lost to its data, and not to a poor prediction, will never be learnt.
        if (lost > 0 && !std::exchange(checked, true)) {
            try {
                checker_.check_data(cases_of(step_, {0, size_.batch}));
            } catch (const InputError& error) {
                fail_at(step_, error.what());
            }
        }
        const auto taken = static_cast<double>(step_ % Schedule::stride + 1);
        loss_ = std::lerp(loss_, loss, 1 / taken);
    }
}

void Trainer::explain_failure(std::int64_t step) const {
    try {
        checker_.check(cases_of(step, {0, size_.batch}));
    } catch (const InputError& error) {
        fail_at(step, error.what());
    }
    fail_at(
        step,
        "training diverged; try a lower training.learning_rate, or training.precision \"float64\"");
}

Validation Trainer::validate() {
    const Stopwatch watch;
    const at::Tensor errors = validation_.errors(model_, ranks());
    const Validation result{errors.mean().item<double>(), errors.max().item<double>(),
                            errors.median().item<double>()};
    if (!std::isfinite(result.max)) {
        explain_failure(std::max<std::int64_t>(step_ - 1, 0));
    }
    seconds_ += ranks().of_first(watch.seconds());
    return ranks().of_first(result);
}

bool Trainer::finished(bool extend) {
    return progress() >= 1 && !(extend && schedule_.extend_beyond(step_));
}

} // namespace iganet
