#include "iganet/io/query/digest.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/io/table.h"

namespace iganet {
namespace {

constexpr int named_misses = 10;

} // namespace

void Digest::choose_columns(const State& rows) {
    for (const Parameter& parameter : problem_->parameters) {
        if (parameter.shapes) {
            columns_.insert(columns_.begin(), {"shapes/index", 0, {"file"}});
            continue;
        }
        columns_.push_back(
            {"parameters/" + parameter.name,
             6,
             {parameter.function ? "mean(" + parameter.name + ")" : parameter.name}});
    }
    for (const Field& field : problem_->fields) {
        for (int i = 0;
             i < field.components && problem_->is_ode() && rows.contains("final/" + field.name);
             ++i) {
            columns_.push_back({"final/" + field.name, 7, {field.name_of(i) + "(end)"}, i});
        }
    }
    for (const Quantity& quantity : problem_->quantities) {
        columns_.push_back({"quantities/" + quantity.name, 7, {quantity.name}});
    }
    for (const std::string name : {"error_estimate", "mesh_error", "true_error"}) {
        if (rows.contains(name)) {
            columns_.push_back({name, 0, {name}});
        }
    }
    columns_.push_back({"iterations", 9, {"iterations"}});
}

void Digest::add(const at::Tensor& parameters, const State& rows) {
    if (columns_.empty()) {
        choose_columns(rows);
    }
    const std::int64_t cases = parameters.size(0);
    const std::vector<double> estimates = to_vector(rows.at("error_estimate"));
    for (Column& column : columns_) {
        const std::vector<double> values =
            to_vector(rows.at(column.dataset).reshape({cases, -1}).select(1, column.component));
        for (std::int64_t row = 0; row < cases; ++row) {
            column.undefined += std::isfinite(values[row]) || std::isnan(estimates[row]) ? 0 : 1;
            if (column.dataset == "mesh_error") {
                worst_mesh_error_ = std::fmax(worst_mesh_error_, values[row]);
            }
            if (cases_ + row < printed_rows && column.dataset == "shapes/index") {
                column.cells.push_back(
                    shapes_of(problem_->parameters)->shapes().names[std::lround(values[row])]);
            } else if (cases_ + row < printed_rows) {
                column.cells.push_back(column.digits == 0
                                           ? fmt::format("{:.2e}", values[row])
                                           : fmt::format("{:.{}g}", values[row], column.digits));
            }
        }
    }
    for (std::int64_t row = 0; row < cases; ++row) {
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

std::string Digest::table() const {
    std::vector<std::vector<std::string>> cells(columns_.front().cells.size());
    for (const Column& column : columns_) {
        for (std::size_t row = 0; row < cells.size(); ++row) {
            cells[row].push_back(column.cells[row]);
        }
    }
    return format_table(cells, cases_);
}

std::string Digest::summary() const {
    return fmt::format("{}{}, largest error estimate {:.2e}", counted(cases_, "case"),
                       failed_ > 0 ? fmt::format(", {} without an estimate", failed_) : "",
                       failed_ == cases_ ? NAN : worst_);
}

void Digest::complain(const std::string& advice) const {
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
    if (worst_mesh_error_ > 0.03) {
        spdlog::warn("halving the elements moves the solution by as much as {:.3g}%: the mesh is "
                     "too coarse, the "
                     "solution singular, or the problem not well posed",
                     100 * worst_mesh_error_);
    }
    if (missed_ > 0) {
        throw RunError(fmt::format(
            "{} of {} {}{}:\n  {}{}", missed_, counted(cases_, "case"),
            std::isfinite(tolerance_) ? fmt::format("did not reach the tolerance {:g}", tolerance_)
                                      : "could not be solved or checked",
            advice, join(first_misses_, "\n  "), missed_ > named_misses ? "\n  ..." : ""));
    }
}

} // namespace iganet
