#include "program.h"

namespace iganet {
namespace {

int infer(int argc, char** argv) {
    CommandLine command("iganet-infer",
                        "Answers cases with a trained network, and estimates the error of each.");
    std::filesystem::path checkpoint;
    CaseRequest cases;
    Query query;
    command.options()
        .add_option("checkpoint", checkpoint, "A checkpoint.h5, or the folder of a run")
        ->type_name("")
        ->required();
    command.add_query_options(
        cases, query,
        "Iterate from the network's answer until the estimated relative error is below this");
    command.add_estimates(query);
    return command.run(argc, argv, [&] {
        const auto backend = command.backend();
        const TrainedModel trained = load_model(checkpoint, backend);
        const Discretisation asked = trained.problem_on(cases.geometry, backend);
        query.cases = gather_cases(asked.problem(), cases, &query.formulas);
        answer(asked, &trained.model, query, origin_of(checkpoint, cases), command.ranks());
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::infer, argc, argv); }
