#pragma once

#include "iganet/iganet.h"
#include "iganet/query/cases.h"
#include "iganet/results/post_processor.h"

/// Checks the arguments of a call, and turns them into what the layers below take.
namespace iganet::api {

std::vector<v1::Parameter> public_parameters(const Problem& problem);

/// Each of the problem's shapes gets all cases if `geometry`, the files asked for, is not empty.
/// `problem` and `given` must outlive the result.
Cases cases_from(const Problem& problem, const v1::Cases& given,
                 const std::vector<std::string>& geometry, FunctionFormulas& formulas);

/// Throws an InputError that starts with `option` unless all are positive.
Tolerances tolerances_from(std::optional<double> field,
                           const std::map<std::string, double>& quantities,
                           std::string_view option);

Contents contents_from(const Problem& problem, const v1::Query& query);

} // namespace iganet::api
