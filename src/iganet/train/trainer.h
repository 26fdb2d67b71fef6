#pragma once

#include "iganet/base/stopwatch.h"
#include "iganet/train/bound_calibration.h"
#include "iganet/train/head_fit.h"
#include "iganet/train/known_cases.h"
#include "iganet/train/validator.h"

namespace iganet {

/// Checks the family and the loss. Returns CaseChecker::Report::may_be_indefinite.
bool check_for_training(const CaseChecker& checker, const Discretisation& discretisation,
                        const TrainingSettings& settings);

/// What comes before a Trainer.
struct Prelude {
    double seconds = 0; ///< that the command has taken so far
    std::vector<KnownCases> data;
};

/// A model in training. All that it does is a function of the settings and the step, and with a
/// time limit of the clock. Each rank has one; they are called alike, and answer alike.
class Trainer {
public:
    /// Checks the family, solves the pilot cases, and chooses the strategy; or, given the state()
    /// of an earlier trainer, goes on from there. If that has nothing under "optimizer", the
    /// optimiser starts afresh. `discretisation` is in double precision.
    Trainer(const Discretisation& discretisation, const ModelSettings& model,
            const TrainingSettings& settings, const State* saved = nullptr, const Ranks& ranks = {},
            Prelude prelude = {});
    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;
    ~Trainer() = default;

    /// Takes one step or a few, but never passes a multiple of 10 or step `limit`. Throws a
    /// RunError if the loss stops being finite.
    void advance(std::int64_t limit);
    /// Calibrates the run again if that is due. advance() does so itself.
    void prepare() { seconds_ += learner_->prepare(step_); }
    /// About how long prepare() will take.
    [[nodiscard]] double seconds_to_prepare() const { return learner_->seconds_to_prepare(step_); }
    /// Also takes training time.
    Validation validate();
    [[nodiscard]] double seconds_to_validate() const { return validator_.seconds_to_measure(); }
    /// Whether the schedule has run out. One that is open-ended is extended instead, if `extend`.
    bool finished(bool extend);
    /// After the last step: fits the model's head and calibrates its bounds, unless it has them.
    /// Before, it `completes` the validation cases.
    void conclude(
        bool completes = true, const std::function<bool()>& should_stop = [] { return false; });
    /// Why conclude() has left the fields without a bound.
    [[nodiscard]] std::string why_no_bounds() const;
    /// What a time limit leaves for the summary of the run, or infinity.
    [[nodiscard]] double seconds_to_sum_up() const;

    [[nodiscard]] std::int64_t step() const { return step_; }
    /// Without set-up.
    [[nodiscard]] double seconds() const { return seconds_; }
    [[nodiscard]] double setup_seconds() const { return setup_seconds_; }
    /// Of choosing the solver and solving the pilot cases.
    [[nodiscard]] double solver_seconds() const { return solver_seconds_; }
    [[nodiscard]] double seconds_per_step() const { return seconds_per_step_; }
    /// Of a solve from the initial guess to the pilot's tolerance.
    [[nodiscard]] double seconds_per_solve() const { return pilot_.seconds_per_case(); }
    [[nodiscard]] double progress() const { return schedule_.progress(step_, seconds_); }
    [[nodiscard]] const TrainingSettings& settings() const { return settings_; }
    [[nodiscard]] const Schedule& schedule() const { return schedule_; }
    /// The mean over the steps since the last multiple of 10.
    [[nodiscard]] double loss() const { return loss_; }
    [[nodiscard]] Learner::Status status() const { return learner_->status(); }
    [[nodiscard]] const TrainingSize& size() const { return size_; }
    [[nodiscard]] const Model& model() const { return model_; }
    [[nodiscard]] const Exchange& exchange() const { return exchange_; }
    [[nodiscard]] const Solver& solver() const { return solver_; }
    [[nodiscard]] const CaseChecker& checker() const { return checker_; }
    [[nodiscard]] const QuantitySet& quantities() const { return quantities_; }
    /// After the first validate().
    [[nodiscard]] const SolvedCases& validation_cases() const { return validator_.cases(); }
    /// The model, the optimiser and the run's own choices.
    [[nodiscard]] State state() const;

private:
    [[nodiscard]] const Ranks& ranks() const { return exchange_.ranks(); }
    [[nodiscard]] RunParts parts() {
        return {&settings_,    &schedule_, &exchange_, &checker_,
                &warm_solver_, &pilot_,    &size_,     &model_};
    }
    [[nodiscard]] CaseTable pilot_table(const Parameters& parameters) const;
    [[nodiscard]] Solver fit_solver(const Discretisation& discretisation) const;
    [[nodiscard]] SolvedCases solve_pilot() const;
    /// The same, but a new run goes over to a full output if they show that there is no small
    /// basis.
    [[nodiscard]] SolvedCases pilot_for_strategy(const ModelSettings& given, bool is_new);
    void resume(const State& saved);
    [[nodiscard]] HeadEffort head_effort() const;
    [[nodiscard]] CalibrationEffort calibration_effort() const;
    /// Tells the schedule what set-up has taken, and what the end will.
    void reserve_time();

    Stopwatch since_start_;
    TrainingSettings settings_;
    Exchange exchange_;
    TrainingSize size_;
    Schedule schedule_;
    CaseChecker checker_;
    QuantitySet quantities_;
    Solver solver_;
    SolvedCases pilot_;
    double solver_seconds_;
    WarmSolver warm_solver_;
    Model model_;
    Validator validator_;
    std::unique_ptr<Learner> learner_;

    std::int64_t step_ = 0;
    double seconds_ = 0;
    double setup_seconds_ = 0;
    double earlier_overhead_ = 0; ///< of the commands before this one
    double reserved_seconds_ = 0;
    double summary_seconds_ = 0;    ///< a part of those
    double field_path_seconds_ = 0; ///< of a case, if there is a clock and a head to fit
    double seconds_per_step_ = 0;
    double loss_ = 0;
    std::optional<std::pair<std::int64_t, Validation>> validated_; ///< the step and the figures

    bool has_concluded_ = false;
};

} // namespace iganet
