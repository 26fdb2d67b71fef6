#include "iganet/query/trained_model.h"
#include "iganet/report/report.h"
#include "support/shell.h"

namespace iganet::test::files_test {

TEST_CASE("report: a run's files and its config give its page, with no trainer") {
    Shell shell;
    REQUIRE(shell.run(
                "iganet-train --config rod.json --set parameters.k=[1,2] && cp -r runs/rod copy && "
                "rm copy/report.html") == 0);
    const ConfigSource source =
        load_config_source(shell.path() / "rod.json", {"parameters.k=[1,2]"});
    write_report(shell.path() / "copy", "rod.json", source,
                 load_model(shell.path() / "copy", best_backend()).model);
    CHECK(shell.run("cmp copy/report.html runs/rod/report.html") == 0);
    CHECK_THAT(shell.dataset("copy/validation.h5", "errors").mean().item<double>(),
               WithinRel(shell.figure("copy", "validation_mean_error"), 1e-12));
}

} // namespace iganet::test::files_test
