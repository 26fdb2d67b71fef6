#pragma once

#include <set>

#include "iganet/model/series.h"

namespace iganet {

/// Least squares in a Series, whose cases and terms grow in turn. The normal equations are kept in
/// single precision, and iterative refinement gives the weights their other digits.
class SeriesFit {
public:
    /// With the constant term, and room for so many cases and terms.
    SeriesFit(int variables, std::int64_t most_cases, std::int64_t most_terms);

    /// `variables` is [case, variable].
    void add_cases(const at::Tensor& variables);
    void add_terms(const std::vector<Degrees>& terms);
    [[nodiscard]] const std::vector<Degrees>& terms() const { return terms_; }
    [[nodiscard]] std::int64_t cases() const { return variables_.size(0); }
    [[nodiscard]] const at::Tensor& variables() const { return variables_; }

    struct Result {
        Series series;
        at::Tensor misses; ///< the targets less its values
    };
    /// `targets` is [case, output].
    [[nodiscard]] Result operator()(const at::Tensor& targets) const;

    /// At most `wanted` new terms that best explain some `misses`, from among the neighbours of
    /// those terms whose `importance` [term] is largest.
    [[nodiscard]] std::vector<Degrees> next_terms(const at::Tensor& importance,
                                                  const at::Tensor& misses, int wanted) const;

private:
    /// Fills `target` [term, case] for the cases from `first` on.
    void evaluate(std::span<const Degrees> terms, std::int64_t first,
                  const at::Tensor& target) const;
    /// Adds the cases from `first_case` on to the rows of the Gram matrix from `first_term` on.
    void accumulate(std::int64_t first_term, std::int64_t first_case);
    [[nodiscard]] std::vector<Degrees> neighbours(const at::Tensor& importance, int most) const;

    int max_degree_;
    std::vector<Degrees> terms_;
    at::Tensor variables_;
    at::Tensor polynomials_; ///< [variable, degree, case]
    at::Tensor design_;      ///< [term, case]
    at::Tensor gram_;        ///< its lower triangle
};

} // namespace iganet
