#pragma once

#include "iganet/train/learner.h"

namespace iganet {

struct Validation {
    double mean = 0;
    double max = 0;
    double median = 0;
};

/// Measures a model on unseen cases. Where solving them all would take much of a run's time, they
/// are fewer, start from the model, and are solved only as far as its error asks.
class Validator {
public:
    /// Solves the cases if that is cheap.
    explicit Validator(const RunParts& parts);

    /// Its figures are not finite if the model's answers are not.
    Validation operator()();
    /// Adds as many of the cases that were left out as this time allows. Returns whether there were
    /// any.
    bool complete(double seconds);
    [[nodiscard]] bool is_complete() const {
        return cases_ && cases_->table().cases == parts_.size->validation_cases;
    }
    /// Without any solve.
    [[nodiscard]] double seconds_to_measure() const { return seconds_to_measure_; }
    /// There are none before the first measurement.
    [[nodiscard]] const SolvedCases& cases() const { return *cases_; }

private:
    [[nodiscard]] at::Tensor answers(const Batch& batch) const;
    void solve(const SolveEffort& effort);
    Validation measure();

    RunParts parts_;
    std::unique_ptr<SolvedCases> cases_;
    double seconds_to_measure_ = 0;
    double accuracy_ = 0; ///< of the solutions, relative to their rise
};

} // namespace iganet
