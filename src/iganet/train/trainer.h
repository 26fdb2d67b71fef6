#pragma once

#include "iganet/train/corrector.h"
#include "iganet/train/schedule.h"
#include "iganet/train/sizing.h"
#include "iganet/train/stepper.h"

namespace iganet {

struct Validation {
    double mean = 0;
    double max = 0;
    double median = 0;
};

/// Checks the family and the loss. Returns CaseChecker::Report::may_be_indefinite.
bool check_for_training(const CaseChecker& checker, const Discretisation& discretisation,
                        const TrainingSettings& settings);

/// A model in training. All that it does is a function of the settings and the step, and with a
/// time limit of the clock. Each rank has one; they are called alike, and answer alike.
class Trainer {
public:
    /// Checks the family, solves the pilot and validation cases, and calibrates the run; or, given
    /// the state() of an earlier trainer, goes on from there. If that has nothing under
    /// "optimizer", the optimiser starts afresh. `discretisation` is in double precision.
    Trainer(const Discretisation& discretisation, const ModelSettings& model,
            const TrainingSettings& settings, const State* saved = nullptr,
            const Ranks& ranks = {});
    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;
    ~Trainer() = default;

    /// Takes one step or a few, but never passes a multiple of 10 or step `limit`. Throws a
    /// RunError if the loss stops being finite.
    void advance(std::int64_t limit);
    /// Calibrates the run again if that is due. advance() does so itself.
    void prepare();
    /// About how long prepare() will take.
    [[nodiscard]] double seconds_to_prepare() const;
    /// Also takes training time.
    Validation validate();
    /// Whether the schedule has run out. One that is open-ended is extended instead, if `extend`.
    bool finished(bool extend);

    [[nodiscard]] std::int64_t step() const { return step_; }
    [[nodiscard]] double seconds() const { return seconds_; }
    [[nodiscard]] double progress() const { return schedule_.progress(step_, seconds_); }
    [[nodiscard]] const Schedule& schedule() const { return schedule_; }
    /// The mean over the steps since the last multiple of 10.
    [[nodiscard]] double loss() const { return loss_; }
    [[nodiscard]] int batch() const { return size_.batch; }
    [[nodiscard]] const TrainingSize& size() const { return size_; }
    [[nodiscard]] int correction_steps() const { return corrector_.choice().steps; }
    /// That of the loss.
    [[nodiscard]] const Preconditioner& preconditioner() const {
        return *corrector_.solver().preconditioner;
    }
    [[nodiscard]] Precision network_precision() const { return size_.precision; }
    /// The type that residuals are computed in.
    [[nodiscard]] at::ScalarType residual_type() const { return corrector_.choice().type; }
    [[nodiscard]] const ModelSettings& model_settings() const { return size_.model; }
    [[nodiscard]] const Model& model() const { return model_; }
    [[nodiscard]] const Exchange& exchange() const { return exchange_; }
    [[nodiscard]] const Solver& solver() const { return solver_; }
    [[nodiscard]] const SolvedCases& validation_cases() const { return validation_; }

    /// The model, the optimiser and the run's own choices.
    [[nodiscard]] State state() const;

private:
    [[nodiscard]] const Ranks& ranks() const { return exchange_.ranks(); }
    [[nodiscard]] bool searches() const;
    [[nodiscard]] Solver fit_solver(const Discretisation& discretisation) const;
    void start();
    void resume(const State& saved);
    /// Picks the corrector and the batch for the model as it now is.
    void calibrate();
    [[nodiscard]] bool is_time_to_calibrate() const;
    /// [step, number of a Stepper's input], on the device.
    [[nodiscard]] at::Tensor inputs_of(std::int64_t first, std::int64_t steps) const;
    [[nodiscard]] CaseTable cases_of(std::int64_t step, const Ranks::Share& share) const;
    /// Takes in the outputs [step, 2] of a Stepper on all ranks.
    void count_steps(const at::Tensor& outputs);
    [[noreturn]] void explain_failure(std::int64_t step) const;

    TrainingSettings settings_;
    Exchange exchange_;
    TrainingSize size_;
    Schedule schedule_;
    CaseChecker checker_;
    Solver solver_;
    SolvedCases pilot_;
    SolvedCases validation_;
    Model model_;
    Corrector corrector_;
    Stepper stepper_;

    bool has_plan_ = false; ///< whether the stepper knows the present choices
    std::int64_t calibrated_step_ = 0;
    double seconds_to_calibrate_ = HUGE_VAL;
    double gain_ = 1;
    std::int64_t step_ = 0;
    double seconds_ = 0;
    double seconds_per_step_ = 0;
    double loss_ = 0;
};

} // namespace iganet
