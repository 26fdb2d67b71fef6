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
    return command.run(argc, argv, [&] {
        const TrainedModel trained = load_model(checkpoint, command.backend());
        query.cases = gather_cases(trained.discretisation.problem(), cases);
        answer(trained.discretisation, &trained.model, query, origin_of(checkpoint, cases));
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::infer, argc, argv); }
