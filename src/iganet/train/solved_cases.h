#pragma once

#include "iganet/base/ranks.h"
#include "iganet/check/case_checker.h"
#include "iganet/model/model.h"
#include "iganet/solve/solver.h"

namespace iganet {

/// How far cases are solved, and how many of them.
struct SolveEffort {

    double tolerance = 1e-10;
    /// As many are solved as fit into this time, but at least `least`.
    double seconds = HUGE_VAL;
    std::int64_t least = 1;
    double seconds_per_case = 0; ///< a first guess
    /// If given, it takes the place of solves from the initial guess, for a batch whose first case
    /// has this number.
    std::function<at::Tensor(const Batch&, std::int64_t)> solve;
};

/// The solutions from a `start`, over ten times nearer than that or than the `tolerance`; NaN where
/// there is none.
at::Tensor solutions_from(const Solver& solver, const Batch& batch, const at::Tensor& start,
                          double tolerance);

/// Cases with their converged solutions, to measure against.
class SolvedCases {
public:
    /// `solver` works in double precision. Throws a RunError if a case does not converge.
    /// The ranks share the work, and each ends with all solutions.
    SolvedCases(Solver solver, const CaseChecker& checker, CaseTable table, const Ranks& ranks = {},
                const SolveEffort& effort = {});

    [[nodiscard]] const CaseTable& table() const { return table_; }
    /// About their relative error, if they had a tolerance.
    [[nodiscard]] double accuracy() const { return tolerance_ / 10; }
    /// As it was measured, with all ranks at work.
    [[nodiscard]] double seconds_per_case() const { return seconds_per_case_; }
    [[nodiscard]] const Batch& batch() const { return batch_; }
    [[nodiscard]] const at::Tensor& solutions() const { return solutions_; }
    /// Whether some have Levels that matter.
    [[nodiscard]] bool has_offsets() const { return has_offsets_; }
    /// The least share that a rise is of its field.
    [[nodiscard]] double rise_share() const { return rise_share_; }
    /// With offsets, the solutions less those, and else the solutions.
    [[nodiscard]] const at::Tensor& rises() const { return rises_; }

    /// [case, 1]: the Euclidean norms of the first cases' coefficients, in the units of their
    /// solutions.
    [[nodiscard]] at::Tensor lengths(const at::Tensor& coefficients) const {
        return length(coefficients / units_.slice(0, 0, coefficients.size(0)));
    }
    [[nodiscard]] const at::Tensor& units() const { return units_; }

    /// Of the first `cases`.
    [[nodiscard]] at::Tensor predictions(const Model& model, std::int64_t cases = INT64_MAX) const;
    /// [case]: L2 errors of the first cases, relative to their Norm::rise(), on the host.
    [[nodiscard]] at::Tensor errors(const at::Tensor& coefficients) const {
        return errors(coefficients, 0);
    }
    /// The same for a model's predictions of all cases, which the ranks share.
    [[nodiscard]] at::Tensor errors(const Model& model, const Ranks& ranks) const;

    using Work = std::function<at::Tensor(const Batch&, const at::Tensor&)>;
    /// Joins what `work` gives for each chunk of cases, from its batch and its rows of `rows`.
    /// Those start at the case `first`.
    [[nodiscard]] at::Tensor in_chunks(const at::Tensor& rows, const Work& work,
                                       std::int64_t first = 0) const;

private:
    /// Of so many cases from the case `first` on, on all ranks.
    [[nodiscard]] at::Tensor solve(const CaseChecker& checker, const Ranks& ranks,
                                   const SolveEffort& effort, const Ranks::Share& cases) const;

    [[nodiscard]] at::Tensor predictions(const Model& model, const Ranks::Share& share) const;
    [[nodiscard]] at::Tensor errors(const at::Tensor& coefficients, std::int64_t first) const;

    Solver solver_;
    CaseTable table_;
    Batch batch_;
    at::Tensor lifted_;
    at::Tensor solutions_;
    at::Tensor rises_;
    bool has_offsets_ = false;
    double rise_share_ = 1;
    double tolerance_;
    double seconds_per_case_ = 0;
    at::Tensor norms_;
    at::Tensor units_;
};

} // namespace iganet
