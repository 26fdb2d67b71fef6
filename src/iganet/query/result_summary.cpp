#include "iganet/query/result_summary.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/io/table.h"

namespace iganet {
namespace {

/// Of the cases that miss the tolerance, the error message names so many.
constexpr int named_misses = 10;
/// A larger mesh error draws a warning.
constexpr double max_quiet_mesh_error = 0.03;

} // namespace

std::string ResultSummary::cell(const CaseColumn& column, double value) const {
    if (std::isnan(value)) {
        return "nan";
    }
    switch (column.kind) {
    case CaseColumn::Kind::shape:
        return shapes_of(problem_->parameters)->shapes().names[std::lround(value)];
    case CaseColumn::Kind::parameter: return fmt::format("{:.6g}", value);
    case CaseColumn::Kind::result: return fmt::format("{:.7g}", value);
    case CaseColumn::Kind::error: return fmt::format("{:.2e}", value);
    default: return fmt::format("{:.0f}", value);
    }
}

void ResultSummary::add(const at::Tensor& parameters, const State& rows) {
    if (columns_.empty()) {
        for (const CaseColumn& column : case_columns(*problem_, rows)) {
            columns_.push_back({column, {column.name}});
        }
    }
    const std::int64_t cases = parameters.size(0);
    const std::vector<double> estimates = to_vector(rows.at("error_estimate"));
    const std::vector<double> is_estimated =
        rows.contains("estimated") ? to_vector(rows.at("estimated")) : std::vector(cases, 1.0);
    for (Column& column : columns_) {
        const std::vector<double> values = column.values(rows);
        const bool is_mesh_error = column.dataset == "mesh_error";
        for (std::int64_t row = 0; row < cases; ++row) {
            const bool is_skipped =
                is_estimated[row] == 0 && (is_mesh_error || column.dataset == "error_estimate");
            const bool has_failed = is_estimated[row] != 0 && std::isnan(estimates[row]);
            column.undefined += std::isfinite(values[row]) || has_failed || is_skipped ? 0 : 1;
            if (is_mesh_error) {
                worst_mesh_error_ = std::fmax(worst_mesh_error_, values[row]);
            }
            if (cases_ + row < printed_rows) {
                column.cells.push_back(is_skipped ? "-" : cell(column, values[row]));
            }
        }
    }
    for (std::int64_t row = 0; row < cases; ++row) {
        if (is_estimated[row] == 0) {
            continue;
        }
        ++estimated_;
        const double estimate = estimates[row];
        worst_ = std::fmax(worst_, estimate);
        failed_ += std::isnan(estimate) ? 1 : 0;
        if (!(estimate <= tolerance_) && missed_++ < named_misses) {
            first_misses_.push_back(
                fmt::format("case {} {}{}", cases_ + row + 1,
                            std::isnan(estimate) ? "does not converge"
                                                 : fmt::format("has the estimate {:.2e}", estimate),
                            for_case(problem_->parameters, to_vector(parameters[row]))));
        }
    }
    cases_ += cases;
}

std::string ResultSummary::table() const {
    std::vector<std::vector<std::string>> cells(columns_.front().cells.size());
    for (const Column& column : columns_) {
        for (std::size_t row = 0; row < cells.size(); ++row) {
            cells[row].push_back(column.cells[row]);
        }
    }
    return format_table(cells, cases_);
}

std::string ResultSummary::summary() const {
    if (estimated_ == 0) {
        return counted(cases_, "case") + ", with no error estimate";
    }
    return fmt::format("{}{}, largest error estimate {:.2e}{}", counted(cases_, "case"),
                       failed_ > 0 ? fmt::format(", {} without an estimate", failed_) : "",
                       failed_ == estimated_ ? NAN : worst_,
                       estimated_ < cases_ ? fmt::format(" in a sample of {}", estimated_) : "");
}

void ResultSummary::report_failures(const std::string& advice) const {
    for (const Column& column : columns_) {
        if (column.undefined > 0 && column.dataset.starts_with("quantities/")) {
            spdlog::warn("{} is not a number in {}: its point is outside the domain, or its "
                         "formula is undefined",
                         column.cells.front(), counted(column.undefined, "case"));
        }
        if (column.undefined > 0 && column.dataset == "mesh_error") {
            spdlog::warn("the mesh error is not known in {}, as the finer solve does not converge",
                         counted(column.undefined, "case"));
        }
    }
    if (worst_mesh_error_ > max_quiet_mesh_error) {
        spdlog::warn("halving the elements moves the solution by as much as {:.3g}%: the mesh is "
                     "too coarse, the "
                     "solution singular, or the problem not well posed",
                     100 * worst_mesh_error_);
    }
    if (missed_ > 0) {
        std::string cause;
        if (missed_ > failed_) {
            cause = "\nRounding in double precision keeps the estimate from falling further; a "
                    "larger tolerance would accept it.";
        } else if (problem_->solver == SolverType::iterative) {
            cause = "\nWith solver.type auto, a direct solve could take over.";
        } else if (!problem_->is_ode()) {
            cause =
                problem_->is_linear()
                    ? "\nThe equations are singular, or too ill-conditioned for double precision."
                    : "\nNeither Newton's method nor continuation finds a solution. There may be "
                      "none, as past a limit load.";
        }
        throw RunError(fmt::format(
            "{} of {} {}{}:\n  {}{}{}", missed_, counted(cases_, "case"),
            std::isfinite(tolerance_) ? fmt::format("did not reach the tolerance {:g}", tolerance_)
                                      : "could not be solved or checked",
            advice, join(first_misses_, "\n  "), missed_ > named_misses ? "\n  ..." : "", cause));
    }
}

} // namespace iganet
