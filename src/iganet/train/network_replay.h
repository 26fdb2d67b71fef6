#pragma once

#include "iganet/train/radial_learner.h"

namespace iganet {

/// Trains the perceptron of a ReducedModel on stored cases, so that a step's cost does not depend
/// on the mesh. Between steps it solves new ones, the more the better it knows the old ones, and
/// they replace the oldest. It takes over from a radial layer once it does better on such cases.
class NetworkReplay {
public:
    /// Starts the perceptron on the cases of `source`. Both must outlive it.
    NetworkReplay(const RunParts& parts, Snapshots& snapshots, const RadialLearner& source,
                  const Schedule::Origin& origin);
    /// Goes on from a state that has its own under "replay" and "optimizer". `source` is needed
    /// unless it holds the cases.
    NetworkReplay(const RunParts& parts, Snapshots& snapshots, const RadialLearner* source,
                  const State& saved);
    NetworkReplay(const NetworkReplay&) = delete;
    NetworkReplay& operator=(const NetworkReplay&) = delete;
    ~NetworkReplay() = default;

    static bool is_in(const State& saved) { return saved.contains("replay/origin_step"); }

    /// Solves new cases if they are due. It comes before each advance().
    std::optional<Snapshots::Solved> refresh(const Moment& now);
    /// As Learner::advance().
    std::vector<double> advance(const Moment& now, std::int64_t most);

    [[nodiscard]] std::int64_t stored_cases() const { return std::min(added_, inputs_.size(0)); }
    [[nodiscard]] State state() const;

private:
    void allocate(std::int64_t capacity);
    void add(const at::Tensor& parameters, const Targets& targets);
    void add_all(const RadialLearner& source);
    /// As Stepper::Plan has it, for rows of the store.
    void differentiate(const at::Tensor& rows, const at::Tensor& output) const;
    void begin(const Schedule::Origin& origin);

    RunParts parts_;
    Snapshots* snapshots_;
    std::unique_ptr<Stepper> stepper_;
    bool is_normalised_ = true;
    double radial_error_ = 0;
    /// [row, …], in the network's own numbers. They stay in place, for a recorded step.
    at::Tensor inputs_;
    at::Tensor outputs_;
    at::Tensor weights_;
    at::Tensor spread_;
    std::int64_t added_ = 0;
    std::int64_t drawn_ = 0;
    std::int64_t next_refresh_ = 0; ///< a step
    double loss_ = 1;               ///< a running mean
    double seconds_per_step_ = 0;
    double seconds_per_case_ = 0;
};

} // namespace iganet
