#pragma once

#include "iganet/base/ranks.h"
#include "iganet/check/case_checker.h"
#include "iganet/model/model.h"
#include "iganet/solve/solver.h"

namespace iganet {

/// Cases with their converged solutions, to measure against. No gradient is ever taken on them.
class SolvedCases {
public:
    /// `solver` works in double precision. Throws a RunError if a case does not converge.
    /// The ranks share the work, and each ends with all solutions.
    SolvedCases(Solver solver, const CaseChecker& checker, CaseTable table,
                const Ranks& ranks = {});

    [[nodiscard]] const CaseTable& table() const { return table_; }
    [[nodiscard]] const Batch& batch() const { return batch_; }
    [[nodiscard]] const at::Tensor& solutions() const { return solutions_; }
    /// Whether some have Levels that matter.
    [[nodiscard]] bool has_offsets() const { return has_offsets_; }
    /// Then the solutions less those, and else the solutions.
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
    [[nodiscard]] at::Tensor solve(const Batch& batch) const;
    [[nodiscard]] at::Tensor predictions(const Model& model, const Ranks::Share& share) const;
    [[nodiscard]] at::Tensor errors(const at::Tensor& coefficients, std::int64_t first) const;

    Solver solver_;
    CaseTable table_;
    Batch batch_;
    at::Tensor lifted_;
    at::Tensor solutions_;
    at::Tensor rises_;
    bool has_offsets_ = false;
    at::Tensor norms_;
    at::Tensor units_;
};

} // namespace iganet
