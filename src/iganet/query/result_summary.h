#pragma once

#include "iganet/query/spot_checks.h"
#include "iganet/results/columns.h"

namespace iganet {

/// What is said of the answers once they are all there.
class ResultSummary {
public:
    /// An estimate above its tolerance, or NaN where one was sought, is a miss.
    ResultSummary(const Problem& problem, Tolerances tolerances)
        : problem_(&problem), tolerances_(std::move(tolerances)) {}

    /// `rows` are those of PostProcessor::rows(), for the next cases.
    void add(const at::Tensor& parameters, const State& rows);

    [[nodiscard]] std::string table() const;
    [[nodiscard]] std::string summary() const;
    /// Of the cases that have one.
    [[nodiscard]] double largest_estimate() const { return largest("error_estimate"); }
    /// Warns if an answer is far off; relative to its rise, where an offset would hide that.
    void warn_of_large_errors(bool from_network) const;

    /// Says which of a model's answers have no bound.
    void tell_of_bounds(bool is_calibrated) const;
    /// Warns of quantities that are not numbers. Throws a RunError that names the misses and ends
    /// in `advice`, if there are any.
    void report_failures(const std::string& advice) const;

private:
    struct Column : CaseColumn {
        std::vector<std::string> cells;
        std::int64_t undefined = 0;
        double largest = 0;
    };

    [[nodiscard]] std::string cell(const CaseColumn& column, double value) const;

    /// 0 if there is no such column.
    [[nodiscard]] double largest(const std::string& dataset) const;
    /// Whether the rise shows an error that the plain dataset understates.
    [[nodiscard]] bool shows_more(const std::string& of_rise) const;
    void add_cells(const State& rows);
    /// `rows` are those at the `places` of the cases that have been estimated.
    void add_misses(const at::Tensor& parameters, const State& rows, const at::Tensor& places);
    void warn_of_mesh() const;

    const Problem* problem_;
    Tolerances tolerances_;
    std::vector<Column> columns_;
    std::int64_t cases_ = 0;
    std::int64_t estimated_ = 0;
    std::int64_t missed_ = 0;
    std::int64_t failed_ = 0;
    std::int64_t unbounded_ = 0;
    BoundAudit audit_;
    std::vector<std::string> first_misses_;
    at::Tensor diverging_; ///< [1 + quantity]: the cases in which refining does not settle it
};

} // namespace iganet
