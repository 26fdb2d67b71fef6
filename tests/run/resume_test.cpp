#include "iganet/base/files.h"
#include "iganet/base/folder_lock.h"
#include "iganet/base/launcher.h"
#include "iganet/base/stopwatch.h"
#include "iganet/io/checkpoint.h"
#include "support/shell.h"

namespace iganet::test::resume_test {
namespace {

constexpr const char* train_rod = "iganet-train --config rod.json --quiet ";
/// A run that only a signal ends.
constexpr const char* endless = "iganet-train --config rod.json --steps 1e9 --output run --resume ";

} // namespace

TEST_CASE("resume: a checkpoint is never lost") {
    Shell shell;
    REQUIRE(shell.run("iganet-train --config rod.json && cp runs/rod/checkpoint.h5 kept.h5") == 0);
    CHECK(shell.run("iganet-train --config rod.json") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("--resume"));
    CHECK(shell.run("iganet-train --config rod.json --resume --set parameters.k=3") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("parameters.k differs"));
    CHECK(shell.run("iganet-infer runs/rod --output runs/rod/checkpoint.h5") == 2);
    CHECK(shell.run("iganet-train --config rod.json --resume --steps 200 --set "
                    "training.learning_rate=1e30") == 1);
    CHECK(shell.run("ulimit -f 40 && iganet-train --config rod.json --resume --steps 200") == 1);
    CHECK_THAT(shell.printed, ContainsSubstring("checkpoint.h5: cannot write: File too large") &&
                                  !ContainsSubstring("HID"));
    CHECK(shell.run("cmp kept.h5 runs/rod/checkpoint.h5 && ! ls runs/rod/*.part") == 0);
}

TEST_CASE("resume: each signal leaves a checkpoint that resumes to the same bits") {
    Shell shell;
    const std::string train = fmt::format("{} --steps 2500 --output ", train_rod);
    REQUIRE(shell.run(train + "whole") == 0);
    for (const std::string signal : {"TERM", "USR1", "USR2", "INT"}) {
        REQUIRE(shell.interrupt(train + "broken --resume", "[ -s broken/run.lock ]",
                                "kill -" + signal + " $pid") == 75);
        CHECK(shell.metrics("broken").back() ==
              load_checkpoint(shell.path() / "broken/checkpoint.h5").step);
    }
    REQUIRE(shell.run(train + "broken --resume") == 0);
    CHECK(shell.difference("broken", "whole") == 0);
    const std::vector<double> steps = shell.metrics("broken");
    CHECK(std::ranges::adjacent_find(steps, std::greater_equal()) == steps.end());
    CHECK(std::ranges::includes(steps, shell.metrics("whole")));
}

TEST_CASE("resume: kills at random moments change nothing") {
    const auto kills = static_cast<int>(environment_number("IGANET_TEST_KILLS").value_or(6));
    Shell shell;
    const std::string train =
        fmt::format("{} --steps {} --set training.checkpoint_every=3 --resume --output ", train_rod,
                    150 * kills);
    REQUIRE(shell.run(train + "whole") == 0);
    Random random(1);
    std::int64_t step = 0;
    for (int kill = 0; kill < kills; ++kill) {
        // It goes by rows, so that neither a slow nor a fast machine kills only in the set-up.
        const std::string arrived =
            fmt::format("[ $(cat killed/metrics.csv 2>/dev/null | wc -l) -gt {} ]",
                        kill % 5 == 4 ? 0 : 40 * kill + random.integer(1, 30));
        shell.interrupt(train + "killed", arrived,
                        fmt::format("sleep {:.4f}; kill -KILL $pid", random.real(0, 0.01)));
        if (const auto path = shell.path() / "killed/checkpoint.h5"; step > 0 || exists(path)) {
            REQUIRE(std::exchange(step, load_checkpoint(path).step) <= step);
        }
    }
    REQUIRE(step > 0);
    REQUIRE(shell.run(train + "killed && ! ls killed/*.part killed/*.lock") == 0);
    CHECK(shell.difference("killed", "whole") == 0);
    CHECK(shell.difference("killed", "whole", "optimizer") == 0);
    for (const int column : {0, 2, 3}) {
        CHECK(shell.metrics("killed", column) == shell.metrics("whole", column));
    }
}

TEST_CASE("resume: a run with a target ends where it would have without interruptions") {
    Shell shell;
    const std::string train = fmt::format(
        "{} --set training.steps=null --set training.target_error=2e-4 --resume --output ",
        train_rod);
    REQUIRE(shell.run(train + "whole") == 0);
    const auto steps = static_cast<int>(shell.figure("whole", "steps"));
    REQUIRE(steps > 500);
    REQUIRE(shell.run(fmt::format("{} broken --stop-after {}", train, steps - 2)) == 75);
    REQUIRE(shell.run(train + "broken --stop-after 1") == 75);
    REQUIRE(shell.run(train + "broken") == 0);
    CHECK(shell.difference("broken", "whole") == 0);
}

TEST_CASE("resume: what the command line said holds until it or the file says otherwise") {
    Shell shell;
    const std::string train = fmt::format("{} --output run --resume ", train_rod);
    const std::string options = "--steps 60 --seed 5 --set training.precision=float64 ";
    REQUIRE(shell.run(fmt::format("{} --output whole {}", train_rod, options)) == 0);
    REQUIRE(shell.run(train + options + "--stop-after 17") == 75);
    REQUIRE(shell.run(train + "--stop-after 23") == 75);
    REQUIRE(shell.run(train) == 0);
    CHECK(shell.difference("run", "whole") == 0);

    REQUIRE(shell.run(train + "--steps 70 --stop-after 1") == 75);
    CHECK(shell.run("ls run/summary.json || ls run/solution.h5") != 0);
    CHECK(shell.run(train + "--set training.precision=auto") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("float64 weights"));
    REQUIRE(shell.run(train + "--steps 100 --set training.optimizer=lbfgs") == 0);
    CHECK(shell.figure("run", "steps") == 100);
    REQUIRE(shell.run("sed -i 's/\"steps\": 100/\"steps\": 110/' rod.json && " + train) == 0);
    CHECK(shell.figure("run", "steps") == 110);
    CHECK(shell.summary("run")["network_precision"] == "float64");
}

TEST_CASE("resume: a longer run gets a larger model, and a resumed run keeps its own") {
    Shell shell;
    const std::string train = "iganet-train --config rod.json --set model=null --output run ";
    REQUIRE(shell.run(train + "--steps 1e6 --check") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("6 x 384"));
    REQUIRE(shell.run(train + "--steps 20") == 0);
    REQUIRE(shell.run(train + "--steps 1e6 --resume --check") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("4 x 128"));
    CHECK(shell.run(train + "--steps 30 --resume") == 0);
    CHECK(shell.run(train + "--set model.width=256 --resume") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("model.width differs"));
}

TEST_CASE("resume: a run stops itself before the end of its job") {
    Shell shell;
    CHECK(shell.run(fmt::format("SLURM_JOB_END_TIME=$(($(date +%s) + 5)) {}", endless)) == 75);
    CHECK_THAT(shell.printed, ContainsSubstring("the job is about to end"));
    const std::int64_t step = load_checkpoint(shell.path() / "run/checkpoint.h5").step;
    CHECK(shell.run(fmt::format("SLURM_JOB_END_TIME=$(($(date +%s) + 3600)) {} --stop-after 30",
                                endless)) == 75);
    CHECK(load_checkpoint(shell.path() / "run/checkpoint.h5").step == step + 30);
}

TEST_CASE("resume: a signal ends a run that is still setting up") {
    Shell shell;
    // It waits for a config that never comes. Opening the pipe shows that it has started.
    CHECK(shell.interrupt("mkfifo never.json; iganet-train --config never.json", "true",
                          "exec 3>never.json; kill $pid") == 75);
    CHECK_THAT(shell.printed, ContainsSubstring("nothing new to save"));
}

TEST_CASE("resume: a second run in a folder is refused, and the first goes on") {
    Shell shell;
    CHECK(shell.interrupt(endless, "[ -e run/metrics.csv ]",
                          fmt::format("{}; echo second $?; kill $pid", endless)) == 75);
    CHECK_THAT(shell.printed, ContainsSubstring("run is in use by another run (process") &&
                                  ContainsSubstring("second 2"));
}

TEST_CASE("resume: a run on another node holds its folder while its heart beats") {
    const Scratch folder;
    const auto beat = [&](int count) {
        folder.write("run.lock", fmt::format("another-node\n1\n{}\n", count));
    };
    beat(0);
    {
        const std::jthread other([&](const std::stop_token& stop) {
            for (int count = 1; !stop.stop_requested(); ++count) {
                std::this_thread::sleep_for(std::chrono::milliseconds(200));
                beat(count);
            }
        });
        CHECK_THAT(input_error_of([&] { const FolderLock second(folder.path()); }),
                   ContainsSubstring("process 1 on another-node"));
    }
    const FolderLock lock(folder.path());
    CHECK_NOTHROW(lock.require_held());
    beat(0);
    CHECK_THROWS_WITH(lock.require_held(), ContainsSubstring("taken this folder over"));
}

TEST_CASE("resume: a folder that turns read-only ends the run, and keeps its checkpoint") {
    Shell shell;
    const std::string unprivileged =
        geteuid() == 0 ? "setpriv --bounding-set -dac_override --inh-caps -dac_override " : "";
    if (shell.run(unprivileged + "true") != 0) {
        SKIP("root cannot give up its right to write everywhere");
    }
    const int status =
        shell.interrupt(unprivileged + endless + "--set training.checkpoint_every=20",
                        "[ -e run/checkpoint.h5 ]", "chmod a-w run");
    CHECK(status == 1);
    CHECK_THAT(shell.printed, ContainsSubstring("checkpoint.h5: cannot write: Permission denied"));
    CHECK(shell.run(fmt::format("chmod u+w run && {} --stop-after 1", endless)) == 75);
    CHECK(load_checkpoint(shell.path() / "run/checkpoint.h5").step % 20 == 1);
}

TEST_CASE("resume: a formula that fails for rare parameters is named with them") {
    const std::string left = GENERATE("-div(k*grad(u))", "u^3 - div(k*grad(u))");
    Shell shell;
    const Json pde = {{"fields", {{"u", "scalar"}}},
                      {"equations", {left + " = sqrt(abs(q - 2.3456) - 0.0001)"}}};
    CHECK(shell.run(
              fmt::format("{} --set training.checkpoint_every=50 --stop-after 5000 --set 'pde={}'",
                          endless, pde.dump())) == 1);
    CHECK_THAT(shell.printed, ContainsSubstring("pde.equations[0]: the formula is not a finite") &&
                                  ContainsSubstring("q = 2.345"));
    CHECK(shell.run("iganet-infer run") == 0);
}

} // namespace iganet::test::resume_test
