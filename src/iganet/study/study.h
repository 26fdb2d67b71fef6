#pragma once

#include "iganet/base/ranks.h"
#include "iganet/query/query.h"

namespace iganet {

/// A search for the parameters of one case. At most one of the first three is given.
struct StudyRequest {
    std::optional<std::string> measurements; ///< the table of --fit
    std::optional<std::string> least;        ///< the quantity of --minimize
    std::optional<std::string> greatest;
    std::vector<std::string> bounds;

    [[nodiscard]] bool is_given() const { return measurements || least || greatest; }
};

/// Finds the parameters that `cases` leaves open, prints the findings, and makes `query` ask for
/// that one case. The first rank searches. The message about a faulty case starts with `origin`.
void run_study(const Discretisation& discretisation, const TrainedModel& trained,
               const StudyRequest& request, const CaseRequest& cases, Query& query,
               const std::string& origin, const Ranks& ranks = {});

} // namespace iganet
