#pragma once

#include <cmath>
#include <filesystem>

#include "iganet/physics/functions_of_space.h"
#include "iganet/query/cases.h"
#include "iganet/query/trained_model.h"
#include "iganet/results/outputs.h"

namespace iganet {

inline constexpr double default_tolerance = 1e-10;
/// Where rounding keeps a solver from that, this will do.
inline constexpr double accepted_by_default = 1e-6;

class ReferenceTable;

/// How a model gets to its quantities where no field is asked for. By default that is the head, if
/// it is as accurate as the fields.
enum class Through : std::uint8_t { automatic, head, fields };

struct Query {
    Cases cases;
    FunctionFormulas formulas;
    /// Without any, a network's answer stays as it is, and a solver aims at default_tolerance.
    Tolerances tolerance;
    /// For the solver, which then refines its mesh.
    Tolerances mesh_tolerance;
    /// For an ODE that explicit_rates() can solve for, in place of the Galerkin solver.
    std::optional<Integration> integration;
    /// How many of a network's answers get an error estimate; by default all, up to a limit.
    std::optional<std::int64_t> estimates;
    /// Whether the cases are random draws from the ranges, so that their statistics mean something.
    bool is_sample = false;
    /// Whether a search has picked the case, so that a bound calibrated on random ones may not
    /// hold.
    bool is_picked = false;
    Through through = Through::automatic;
    /// Whether the quantities come with their derivatives in the parameters.
    bool gradient = false;
    /// The config's own text and files, which tell a stopped sweep from any other.
    std::string identity;
    /// Whether it is an error if what a stopped sweep has left is that of another.
    bool resume = false;
    bool mesh_error = false;
    Keep keep = Keep::all;
    int grid = 0;
    std::filesystem::path points; ///< a table of physical points, or empty
    std::vector<std::filesystem::path> outputs;
    View view;
    /// What the answers are held against; the cases are its own.
    std::shared_ptr<const ReferenceTable> reference;
    /// Datasets about the query as a whole, which a results file holds as they are.
    State findings;
    /// Why the mesh could not be refined to its tolerance; it is raised once the answers are out.
    std::optional<std::string> mesh_failure;

    [[nodiscard]] bool has_mesh_error() const { return mesh_error || !mesh_tolerance.empty(); }
};

} // namespace iganet
