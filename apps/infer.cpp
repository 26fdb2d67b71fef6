#include "iganet/base/error.h"
#include "iganet/query/answer.h"
#include "iganet/query/reference_table.h"
#include "iganet/study/study.h"
#include "program.h"

#include <CLI/ExtraValidators.hpp>

namespace iganet {
namespace {

void add_study_options(CLI::App& app, StudyRequest& study) {
    const char* group = "Finding the parameters that --param does not fix";
    const std::array searches = {
        app.add_option("--fit", study.measurements,
                       "Those that explain measurements: a header of x, y, z, t and fields, and a "
                       "point in each row")
            ->type_name("TABLE.csv"),
        app.add_option("--minimize", study.least, "Those that make a quantity least")
            ->type_name("NAME"),
        app.add_option("--maximize", study.greatest, "Those that make it greatest")
            ->type_name("NAME")};
    for (CLI::Option* search : searches) {
        search->group(group)->excludes("--cases", "--sample");
        for (CLI::Option* other : searches) {
            if (other != search) {
                search->excludes(other);
            }
        }
    }
    app.add_option("--subject-to", study.bounds,
                   "A bound on a quantity of the design, as in 'stress<=2e8' or 'area>=1'")
        ->type_name("BOUND")
        ->allow_extra_args(false)
        ->group(group);
}

int infer(int argc, char** argv) {
    CommandLine command("iganet-infer",
                        "Answers cases with a trained network, and estimates the error of each.");
    std::filesystem::path checkpoint;
    CaseRequest cases;
    Query query;
    StudyRequest study;
    command.options()
        .add_option("checkpoint", checkpoint, "A checkpoint.h5, or the folder of a run")
        ->type_name("")
        ->required();
    command.add_query_options(
        cases, query,
        "Iterate from the network's answer until the estimated relative error is below this");
    command.add_estimates(query);
    command.options()
        .add_option_function<std::string>(
            "--through",
            [&](const std::string& word) {
                query.through = word == "head"
                                    ? Through::head
                                    : (word == "fields" ? Through::fields : Through::automatic);
            },
            "How the quantities are found; by default by the head, if that is as accurate and no "
            "field is asked for")
        ->check(CLI::IsMember({"auto", "head", "fields"}));
    add_study_options(command.options(), study);
    std::optional<std::filesystem::path> reference;
    command.options()
        .add_option("--compare", reference,
                    "Hold the model against a table of parameters and quantities from elsewhere; "
                    "--output FILE.png plots the differences")
        ->type_name("TABLE.csv")
        ->excludes("--cases", "--sample", "--fit", "--minimize", "--maximize", "--field", "--time");
    return command.run(argc, argv, [&] {
        if (!study.bounds.empty() && !study.least && !study.greatest) {
            throw InputError("--subject-to bounds a design; add --minimize or --maximize");
        }
        const auto backend = command.backend();
        const TrainedModel trained =
            load_model(checkpoint, backend, query.gradient || study.is_given());
        const Discretisation asked = trained.problem_on(cases.geometry, backend);
        const std::string origin = origin_of(checkpoint, cases);
        if (study.is_given()) {
            run_study(asked, trained, study, cases, query, origin, command.ranks());
        } else if (reference) {
            query.reference = std::make_shared<const ReferenceTable>(asked.problem(), *reference);
            query.cases = query.reference->cases(cases, &query.formulas);
            query.view.shows_differences = true;
        } else {
            query.cases = gather_cases(asked.problem(), cases, &query.formulas);
        }
        answer_resumably(asked, &trained.model, query, trained.source, origin, command.ranks());
        return 0;
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::infer, argc, argv); }
