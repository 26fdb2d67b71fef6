#pragma once

#include <cmath>
#include <filesystem>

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
    /// Whether the cases are random draws from the ranges, so that their statistics mean something.
    bool is_sample = false;
    bool mesh_error = false;
    Keep keep = Keep::all;
    int grid = 0;
    std::filesystem::path points; ///< a table of physical points, or empty
    std::vector<std::filesystem::path> outputs;
    View view;
    /// Datasets about the query as a whole, which a results file holds as they are.
    State findings;
};

} // namespace iganet
