#pragma once

#include "iganet/results/columns.h"

namespace iganet {

/// What is said of the answers once they are all there.
class ResultSummary {
public:
    /// An estimate above `tolerance`, or NaN where one was sought, is a miss.
    ResultSummary(const Problem& problem, double tolerance)
        : problem_(&problem), tolerance_(tolerance) {}

    /// `rows` are those of PostProcessor::rows(), for the next cases.
    void add(const at::Tensor& parameters, const State& rows);

    [[nodiscard]] std::string table() const;
    [[nodiscard]] std::string summary() const;
    /// Of the cases that have one.
    [[nodiscard]] double largest_estimate() const { return worst_; }

    /// Warns of quantities that are not numbers. Throws a RunError that names the misses and ends
    /// in `advice`, if there are any.
    void report_failures(const std::string& advice) const;

private:
    struct Column : CaseColumn {
        std::vector<std::string> cells;
        std::int64_t undefined = 0;
    };

    [[nodiscard]] std::string cell(const CaseColumn& column, double value) const;

    const Problem* problem_;
    double tolerance_;
    std::vector<Column> columns_;
    std::int64_t cases_ = 0;
    std::int64_t estimated_ = 0;
    std::int64_t missed_ = 0;
    std::int64_t failed_ = 0;
    std::vector<std::string> first_misses_;
    double worst_ = 0;
    double worst_mesh_error_ = 0;
};

} // namespace iganet
