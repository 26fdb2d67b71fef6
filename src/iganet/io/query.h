#pragma once

#include <cmath>
#include <filesystem>

#include "iganet/base/ranks.h"
#include "iganet/io/cases.h"
#include "iganet/io/checkpoint.h"
#include "iganet/io/results.h"
#include "iganet/model/model.h"
#include "iganet/physics/functions_of_space.h"

namespace iganet {

/// The model of a checkpoint, ready to predict.
struct TrainedModel {
    ConfigText text;
    Model model;

    /// The model's own problem, or that on the files of --geometry.
    [[nodiscard]] Discretisation problem_on(const std::vector<std::string>& geometry,
                                            const std::shared_ptr<const Backend>& backend) const;
};

/// `path` is a checkpoint, or the folder of a run.
TrainedModel load_model(const std::filesystem::path& path,
                        const std::shared_ptr<const Backend>& backend);

inline constexpr double default_tolerance = 1e-10;

struct Query {
    Cases cases;
    FunctionFormulas formulas;
    /// Without it, a network's answer stays as it is, and a solver aims at default_tolerance.
    std::optional<double> tolerance;
    /// For an ODE that explicit_rates() can solve for, in place of the Galerkin solver.
    std::optional<Integration> integration;
    bool mesh_error = false;
    Keep keep = Keep::all;
    int grid = 0;
    std::filesystem::path points; ///< a table of physical points, or empty
    std::vector<std::filesystem::path> outputs;
};

/// Answers the cases, starting from `model` or, without one, from the Dirichlet data. Writes the
/// outputs, or prints a table if there are none. After that, throws a RunError if a case missed the
/// tolerance. The message about a faulty case starts with `origin`. The ranks share the cases, and
/// the first writes.
void answer(const Discretisation& discretisation, const Model* model, const Query& query,
            const std::string& origin, const Ranks& ranks = {});

} // namespace iganet
