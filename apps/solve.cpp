#include <CLI/CLI.hpp>

#include "iganet/base/error.h"
#include "iganet/config/shape_files.h"
#include "iganet/query/answer.h"
#include "iganet/query/integration.h"
#include "iganet/query/mesh_refinement.h"
#include "iganet/query/query_space.h"
#include "program.h"

namespace iganet {
namespace {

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
        cases, query, "Iterate until the estimated relative error is below this, by default 1e-10");
    command.add_tolerances("--mesh-tolerance", query.mesh_tolerance,
                           "Refine the mesh until its estimated relative error is below this");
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
        const ConfigSource source = load_config_source(file, overrides, cases.geometry);
        const Config config = at_place(file.string(), [&] {
            Config read = read_config(source);
            skip_folded_shapes(read, backend);
            return read;
        });
        query.integration = integration_for(config.problem, ode, query);
        command.ranks().on_first([&] { check_outputs(config.problem, query); });
        const Discretisation family = at_place(file.string(), [&] {
            const Discretisation given(config.problem, backend);
            return query.integration ? given : refined_for_family(given, command.ranks());
        });
        query.cases = gather_cases(family.problem(), cases, &query.formulas);
        const std::string origin = origin_of(file, cases);
        const auto own = at_place(
            origin, [&] { return space_for(query, config.source, family, command.ranks()); });
        answer_resumably(own.value_or(family), nullptr, query, config.source, origin,
                         command.ranks());
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::solve, argc, argv); }
