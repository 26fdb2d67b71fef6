#pragma once

#include "iganet/train/network_replay.h"

namespace iganet {

/// Trains a ReducedModel on stored solutions: in rounds for as long as they are worthwhile, and
/// then its perceptron. A step solves some cases of a round, or takes the perceptron down its loss.
class ReplayLearner final : public Learner {
public:
    /// Fits the model to the pilot and to the `data`. If it `interpolates`, a radial layer may
    /// answer.
    ReplayLearner(const RunParts& parts, bool interpolates, std::vector<KnownCases> data);
    ReplayLearner(const RunParts& parts, const State& saved);

    std::vector<double> advance(const Moment& now, std::int64_t most) override;
    [[nodiscard]] Status status() const override;
    [[nodiscard]] State state() const override;

private:
    [[nodiscard]] Allowance allowance(const Moment& now) const;
    /// Tries a coarse mesh if the run can afford only few solves. Returns whether the model has
    /// learnt from one.
    bool start_coarse(RadialLearner& rounds);
    /// Without them, the model would be that of the coarse mesh.
    void solve_first_differences();
    [[nodiscard]] bool wants_round(const RadialLearner& rounds, const Moment& now) const;
    void count_in(const Snapshots::Solved& solved);

    RunParts parts_;
    Snapshots snapshots_;
    bool interpolates_;
    std::unique_ptr<RadialLearner> rounds_; ///< until the perceptron has taken over
    std::unique_ptr<NetworkReplay> network_;

    std::int64_t solved_cases_ = 0;
    double krylov_steps_ = 0; ///< of the latest solves
    double seconds_per_case_ = 0;
    std::int64_t changed_step_ = 0;
};

} // namespace iganet
