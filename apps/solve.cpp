#include <CLI/CLI.hpp>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/io/config/shape_files.h"
#include "iganet/physics/ode.h"
#include "program.h"

namespace iganet {
namespace {

struct OdeOptions {
    std::string method;
    std::string steps;
    std::string precision;
};

/// None where the Galerkin solver is to answer.
std::optional<Integration> integration_for(const Problem& problem, const OdeOptions& options,
                                           const Query& query) {
    const bool fixed = options.method == "euler" || options.method == "rk4";
    if (!options.steps.empty() && !fixed) {
        throw InputError("--time-steps goes with --method euler or --method rk4");
    }
    if (options.method == "galerkin" || !explicit_rates(problem) ||
        (query.mesh_error && options.method.empty())) {
        if (fixed || options.method == "adaptive" || options.precision == "float32") {
            throw InputError("explicit steps and float32 are for ODEs that can be solved for dt() "
                             "of every field, and that "
                             "have no function among their parameters; all else takes --method "
                             "galerkin in float64");
        }
        return std::nullopt;
    }
    if (query.mesh_error) {
        throw InputError("--mesh-error: explicit steps have no mesh, and their error_estimate is "
                         "the whole error");
    }
    Integration integration;
    if (fixed) {
        integration.method = options.method == "euler" ? Method::euler : Method::rk4;
    }
    if (!options.steps.empty()) {
        const double steps = parse_number(options.steps).value_or(0);
        if (steps < 1 || steps > 1e10 || steps != std::floor(steps)) {
            throw InputError("--time-steps " + options.steps +
                             ": this must be a whole number from 1 to 1e10");
        }
        integration.steps = static_cast<std::int64_t>(steps);
    }
    integration.type = options.precision == "float32" ? at::kFloat : at::kDouble;
    integration.tolerance =
        query.tolerance.value_or(integration.type == at::kFloat ? 1e-5 : default_tolerance);
    return integration;
}

int solve(int argc, char** argv) {
    CommandLine command("iganet-solve", "Solves cases of a config with the classical solver.");
    std::filesystem::path file;
    std::vector<std::string> overrides;
    CaseRequest cases;
    Query query;
    OdeOptions ode;
    command.options().add_option("--config", file, "The problem")->type_name("FILE")->required();
    command.add_overrides(overrides);
    command.add_query_options(
        cases, query, "Iterate until the estimated relative error is below this; by default 1e-10");
    CLI::App& options = command.options();
    options
        .add_option("--method", ode.method,
                    "By default, adaptive Runge-Kutta steps where they can be taken")
        ->check(CLI::IsMember({"adaptive", "euler", "rk4", "galerkin"}))
        ->group("ODEs");
    options.add_option("--time-steps", ode.steps, "Of euler and rk4; by default 1000")
        ->type_name("N")
        ->group("ODEs");
    options.add_option("--precision", ode.precision, "Of explicit steps; by default float64")
        ->check(CLI::IsMember({"float32", "float64"}))
        ->group("ODEs");
    return command.run(argc, argv, [&] {
        const auto backend = command.backend();
        const ConfigText text = load_config_text(file, overrides, cases.geometry);
        const Problem problem = at_place(file.string(), [&] {
            Config config = read_config(text);
            skip_folded_shapes(config, backend);
            return config.problem;
        });
        query.integration = integration_for(problem, ode, query);
        query.cases = gather_cases(problem, cases, &query.formulas);
        answer(at_place(file.string(), [&] { return Discretisation(problem, backend); }), nullptr,
               query, origin_of(file, cases), command.ranks());
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::solve, argc, argv); }
