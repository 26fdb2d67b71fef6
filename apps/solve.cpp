#include "iganet/base/error.h"
#include "program.h"

namespace iganet {
namespace {

int solve(int argc, char** argv) {
    CommandLine command("iganet-solve",
                        "Solves cases of a config with the classical solver, in double precision.");
    std::filesystem::path file;
    std::vector<std::string> overrides;
    CaseRequest cases;
    Query query{.tolerance = 1e-10};
    command.options().add_option("--config", file, "The problem")->type_name("FILE")->required();
    command.add_overrides(overrides);
    command.add_query_options(
        cases, query, "Iterate until the estimated relative error is below this; by default 1e-10");
    return command.run(argc, argv, [&] {
        const auto backend = command.backend();
        const Problem problem = load_config(file, overrides).problem;
        query.cases = gather_cases(problem.parameters, cases);
        answer(at_place(file.string(), [&] { return Discretisation(problem, backend); }), nullptr,
               query, origin_of(file, cases));
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::solve, argc, argv); }
