#include "iganet/study/unknowns.h"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet::study {

Unknowns::Unknowns(const Problem& problem, const CaseRequest& request) : problem_(&problem) {
    std::set<std::string, std::less<>> given;
    for (const std::string& assignment : request.assignments) {
        given.emplace(trim(std::string_view(assignment).substr(0, assignment.find('='))));
    }
    // With a value for each unknown, the log does not say that they take the middle of their range.
    CaseRequest completed = request;
    std::string open_function;
    for (int i = 0; i < count(problem.parameters); ++i) {
        const Parameter& parameter = problem.parameters[i];
        if (parameter.shapes &&
            (request.geometry.empty() || parameter.shapes->shapes().size() > 1)) {
            throw InputError("a search does not choose among the files of a family; give one "
                             "shape with --geometry FILE, or compare them with --geometry alone");
        }
        if (parameter.shapes || given.contains(parameter.name)) {
            continue;
        }
        if (parameter.function) {
            open_function = parameter.name;
        } else if (parameter.varies()) {
            columns_.push_back(i);
        }
        completed.assignments.push_back(fmt::format("{}={}", parameter.name, parameter.at(0.5)));
    }
    middle_ = gather_cases(problem, completed, &formulas_).slice(0, 1).values;
    if (!open_function.empty()) {
        throw InputError(fmt::format("{0} is a whole function, and a search finds only numbers; "
                                     "give it with --param '{0}=FORMULA', which may hold the other "
                                     "parameters",
                                     open_function));
    }
    if (columns_.empty()) {
        throw InputError(fmt::format("there is nothing to find: {}",
                                     std::ranges::any_of(problem.parameters, &Parameter::varies)
                                         ? "--param fixes every parameter that has a range"
                                         : "no parameter of the config has a range"));
    }
    for (const auto& [index, formula] : formulas_) {
        if (!columns_in({formula}).empty()) {
            moving_functions_.try_emplace(index, problem, formula);
        }
    }
}

std::vector<int> Unknowns::columns_in(const std::vector<Expr>& expressions) const {
    const Program program(expressions);
    std::vector<int> found;
    std::ranges::copy_if(columns_, std::back_inserter(found), [&](int column) {
        return std::ranges::any_of(program.inputs, [&](const Symbol& symbol) {
            return symbol.kind == Symbol::Kind::parameter && symbol.index == column;
        });
    });
    return found;
}

CaseTable Unknowns::cases(const Rows& points) const {
    CaseTable table;
    for (const Vector& point : points) {
        std::vector<double> row = middle_;
        for (int i = 0; i < size(); ++i) {
            row[columns_[i]] = (*this)[i].at(point[i]);
        }
        for (const auto& [index, interpolator] : moving_functions_) {
            set_function(problem_->parameters, index, interpolator(row), row);
        }
        table.append(row);
    }
    return table;
}

double Unknowns::rate(int i, double share) const {
    const Parameter& parameter = (*this)[i];
    return parameter.logarithmic ? parameter.at(share) * std::log(parameter.high / parameter.low)
                                 : parameter.high - parameter.low;
}

std::string Unknowns::describe(const Vector& point) const {
    std::vector<std::string> parts;
    for (int i = 0; i < size(); ++i) {
        parts.push_back(fmt::format("{} = {:.6g}", (*this)[i].name, (*this)[i].at(point[i])));
    }
    return join(parts);
}

std::string end_of_range(double share) {
    return share < 1e-7 ? "lower" : (share > 1 - 1e-7 ? "upper" : "");
}

} // namespace iganet::study
