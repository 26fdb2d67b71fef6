#pragma once

#include "iganet/model/model.h"
#include "iganet/operator/inspector.h"
#include "iganet/solve/solver.h"

namespace iganet {

/// Cases with their converged solutions, to measure against. No gradient is ever taken on them.
class SolvedCases {
public:
    /// `solver` works in double precision. Throws a RunError if a case does not converge.
    SolvedCases(const Solver& solver, const Inspector& inspector, CaseTable table);

    [[nodiscard]] const CaseTable& table() const { return table_; }
    [[nodiscard]] const Batch& batch() const { return batch_; }
    [[nodiscard]] const at::Tensor& solutions() const { return solutions_; }

    /// [case, 1]: the Euclidean norms of the first cases' coefficients, in the units of their
    /// solutions.
    [[nodiscard]] at::Tensor lengths(const at::Tensor& coefficients) const {
        return length(coefficients / units_.slice(0, 0, coefficients.size(0)));
    }
    [[nodiscard]] const at::Tensor& units() const { return units_; }

    /// Of the first `cases`.
    [[nodiscard]] at::Tensor predictions(const Model& model, std::int64_t cases = INT64_MAX) const;
    /// [case]: relative L2 errors of the first cases, on the host.
    [[nodiscard]] at::Tensor errors(const at::Tensor& coefficients) const;

    /// Joins what `work` gives for each chunk of cases, from its batch and its rows of `rows`.
    [[nodiscard]] at::Tensor
    in_chunks(const at::Tensor& rows,
              const std::function<at::Tensor(const Batch&, const at::Tensor&)>& work) const;

private:
    const Solver* solver_;
    CaseTable table_;
    Batch batch_;
    at::Tensor lifted_;
    at::Tensor solutions_;
    at::Tensor norms_;
    at::Tensor units_;
};

} // namespace iganet
