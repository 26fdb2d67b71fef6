#pragma once

#include <deque>

#include "iganet/train/loss.h"
#include "iganet/train/optimiser.h"
#include "iganet/train/schedule.h"
#include "iganet/train/sizing.h"
#include "iganet/train/solved_cases.h"

namespace iganet {

struct Validation {
    double mean = 0;
    double max = 0;
    double median = 0;
};

/// Checks the family and the loss. Returns Inspector::Report::may_be_indefinite.
bool inspect_for_training(const Inspector& inspector, const Discretisation& discretisation,
                          const TrainingSettings& settings);

/// A model in training. All that it does is a function of the settings and the step, and with a
/// time limit of the clock.
class Trainer {
public:
    /// Checks the family, solves the pilot and validation cases, and calibrates the run; or, given
    /// the state() of an earlier trainer, goes on from there. `discretisation` is in double
    /// precision.
    Trainer(const Discretisation& discretisation, const ModelSettings& model,
            const TrainingSettings& settings, const State* saved = nullptr);
    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;
    ~Trainer() = default;

    /// Takes one step or a few, but never passes a multiple of 10 or step `limit`. Throws a
    /// RunError if the loss stops being finite.
    void advance(std::int64_t limit);
    /// Also takes training time.
    Validation validate();
    /// Whether the schedule has run out. One that is open-ended is extended instead, if `extend`.
    bool finished(bool extend);

    [[nodiscard]] std::int64_t step() const { return step_; }
    [[nodiscard]] double seconds() const { return seconds_; }
    [[nodiscard]] double progress() const { return schedule_.progress(step_, seconds_); }
    /// The mean over the last advance().
    [[nodiscard]] double loss() const { return loss_; }
    [[nodiscard]] int batch() const { return size_.batch; }
    [[nodiscard]] int correction_steps() const { return correction_steps_; }
    [[nodiscard]] bool uses_references() const { return loss_solver().references().has_value(); }
    [[nodiscard]] Precision network_precision() const { return size_.precision; }
    /// The type that residuals are computed in.
    [[nodiscard]] at::ScalarType residual_type() const {
        return loss_solver().discretisation().type();
    }
    [[nodiscard]] const ModelSettings& model_settings() const { return size_.model; }
    [[nodiscard]] const Model& model() const { return model_; }
    [[nodiscard]] bool may_be_indefinite() const { return may_be_indefinite_; }
    [[nodiscard]] const Solver& solver() const { return solver_; }
    [[nodiscard]] const SolvedCases& validation_cases() const { return validation_; }

    /// The model, the optimiser and the run's own choices.
    [[nodiscard]] State state() const;

private:
    /// On changing the solver's choice of references for the loss.
    enum class Verdict : std::uint8_t { untried, rejected, taken, dropped };

    [[nodiscard]] State tensors() const;
    void calibrate();
    void resume(const State& saved);
    [[nodiscard]] std::deque<Solver> make_ladder(at::ScalarType type) const;
    /// Whether residuals go to float64 where float32 does not suffice.
    [[nodiscard]] bool may_raise_precision() const;
    /// Picks the rung, the preconditioner and the correction steps for the model as it now is.
    void recalibrate();
    int climb_and_count_steps();
    /// For a family whose solves are quick, but whose small errors are slow to correct.
    void try_references();
    /// For one whose cases differ too much for a few references to correct them quickly.
    void try_without_references();
    [[nodiscard]] std::optional<References> all_references() const;
    void rebuild_ladder(at::ScalarType type, const std::optional<References>& references);
    [[nodiscard]] const Solver& loss_solver() const { return ladder_[rung_]; }
    /// An Optimiser::Objective on the cases of `input_`.
    at::Tensor evaluate(const Loss& loss);
    [[nodiscard]] std::function<void()> make_step();
    /// [step, number of `input_`], on the device.
    [[nodiscard]] at::Tensor inputs_of(std::int64_t first, std::int64_t steps) const;
    [[nodiscard]] CaseTable cases_of(std::int64_t step) const;
    [[noreturn]] void explain_failure(std::int64_t step) const;

    TrainingSettings settings_;
    TrainingSize size_;
    Schedule schedule_;
    Inspector inspector_;
    bool may_be_indefinite_;
    Solver solver_;
    SolvedCases pilot_;
    /// Solvers for the loss, with ever more Gauss points. Training climbs as its error falls.
    std::deque<Solver> ladder_;
    SolvedCases validation_;
    Model model_;
    std::unique_ptr<Optimiser> optimiser_;

    /// One step reads its parameters and then its rate from here, and leaves its loss in `output_`.
    at::Tensor input_;
    at::Tensor output_;
    std::function<void()> step_function_; ///< none after a change to what a step does

    Verdict references_ = Verdict::untried;
    int rung_ = 0;
    at::Tensor floor_; ///< the correction_floor() of that rung, once it has been needed

    int correction_steps_ = 1;
    double gain_ = 1;
    std::int64_t step_ = 0;
    double seconds_ = 0;
    double seconds_per_step_ = 0;
    double loss_ = 0;
};

} // namespace iganet
