#pragma once

#include "iganet/query/cases.h"
#include "iganet/study/vectors.h"

namespace iganet::study {

/// The parameters that a search is to find: those with a range that --param does not fix.
class Unknowns {
public:
    /// Throws an InputError if there are none, or if a function or a shape is left open. `problem`
    /// must outlive this.
    Unknowns(const Problem& problem, const CaseRequest& request);

    [[nodiscard]] int size() const { return count(columns_); }
    [[nodiscard]] const Parameter& operator[](int i) const {
        return problem_->parameters[columns_[i]];
    }
    [[nodiscard]] const FunctionFormulas& formulas() const { return formulas_; }
    /// The columns of a case that are unknowns, and that `expressions` depend on.
    [[nodiscard]] std::vector<int> columns_in(const std::vector<Expr>& expressions) const;

    /// Whole cases, from points of a search.
    [[nodiscard]] CaseTable cases(const Rows& points) const;
    /// How fast unknown `i` grows with its share of the range.
    [[nodiscard]] double rate(int i, double share) const;
    /// "a = 1, b = 2".
    [[nodiscard]] std::string describe(const Vector& point) const;

private:
    const Problem* problem_;
    std::vector<int> columns_;
    std::vector<double> middle_; ///< a whole case
    FunctionFormulas formulas_;
    /// The functions whose formulas hold an unknown, by the position of their parameter.
    std::map<int, FunctionInterpolator> moving_functions_;
};

/// "lower" or "upper" for a share at an end of its range, and otherwise nothing.
std::string end_of_range(double share);

} // namespace iganet::study
