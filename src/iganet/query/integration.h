#pragma once

#include "iganet/query/query.h"

namespace iganet {

/// Ends the message about cases that explicit steps have failed on.
std::string explicit_steps_advice();

/// As a user has written them; empty for the default.
struct OdeOptions {
    std::string method;
    std::string steps;
    std::string precision;
};

/// How the classical solver integrates an ODE; none where the Galerkin solver is to answer.
std::optional<Integration> integration_for(const Problem& problem, const OdeOptions& options,
                                           const Query& query);

} // namespace iganet
