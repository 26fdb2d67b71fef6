#pragma once

#include "iganet/train/corrector.h"
#include "iganet/train/learner.h"
#include "iganet/train/loss.h"

namespace iganet {

/// Trains a network with a full output on new cases at each step, by a loss of their residuals.
class FreshLearner final : public Learner {
public:
    /// Fits the model's scaling and calibrates the loss, or goes on from a `saved` state.
    FreshLearner(const RunParts& parts, const State* saved);

    double prepare(std::int64_t step) override;
    [[nodiscard]] double seconds_to_prepare(std::int64_t step) const override;
    std::vector<double> advance(const Moment& now, std::int64_t most) override;
    [[nodiscard]] Status status() const override;
    [[nodiscard]] State state() const override;

private:
    [[nodiscard]] bool searches() const;
    void resume(const State& saved);
    /// Picks the corrector and the batch for the model as it now is.
    void calibrate(std::int64_t step);
    [[nodiscard]] bool is_time_to_calibrate(std::int64_t step) const;
    [[nodiscard]] CaseTable cases_of(std::int64_t step, const Ranks::Share& share) const;
    /// As Stepper::Plan has it.
    void differentiate(const at::Tensor& parameters, const at::Tensor& output) const;

    RunParts parts_;
    Corrector corrector_;
    Stepper stepper_;
    Loss loss_;
    int batch_;
    double gain_ = 1;
    bool has_plan_ = false; ///< whether the stepper knows the present choices
    std::int64_t calibrated_step_ = 0;
    double seconds_to_calibrate_ = HUGE_VAL;
};

} // namespace iganet
