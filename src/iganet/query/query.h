#pragma once

#include <cmath>
#include <filesystem>

#include "iganet/base/ranks.h"
#include "iganet/physics/functions_of_space.h"
#include "iganet/query/cases.h"
#include "iganet/query/trained_model.h"
#include "iganet/results/outputs.h"

namespace iganet {

inline constexpr double default_tolerance = 1e-10;

struct Query {
    Cases cases;
    FunctionFormulas formulas;
    /// Without it, a network's answer stays as it is, and a solver aims at default_tolerance.
    std::optional<double> tolerance;
    /// For an ODE that explicit_rates() can solve for, in place of the Galerkin solver.
    std::optional<Integration> integration;
    /// How many of a network's answers get an error estimate; by default all, up to a limit.
    std::optional<std::int64_t> estimates;
    bool is_sample =
        false; ///< whether the cases are random, so that their statistics mean something
    bool mesh_error = false;
    Keep keep = Keep::all;
    int grid = 0;
    std::filesystem::path points; ///< a table of physical points, or empty
    std::vector<std::filesystem::path> outputs;
    View view;
    /// Datasets about the query as a whole, which a results file holds as they are.
    State findings;
};

/// Throws unless answer() could write all outputs of the query.
void check_outputs(const Problem& problem, const Query& query);

/// SolveResult the cases, starting from `model` or, without one, from the Dirichlet data. Writes
/// the outputs, or prints a table if there are none. After that, throws a RunError if a case missed
/// the tolerance. The message about a faulty case starts with `origin`. The ranks share the cases,
/// and the first writes.
void answer(const Discretisation& discretisation, const Model* model, const Query& query,
            const std::string& origin, const Ranks& ranks = {});

} // namespace iganet
