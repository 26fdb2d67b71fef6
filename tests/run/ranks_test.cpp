#include "iganet/base/text.h"
#include "iganet/io/checkpoint.h"
#include "iganet/train/exchange.h"
#include "support/shell.h"

namespace iganet::test::ranks_test {
namespace {

/// The start of a command on so many ranks, however few cores there are. Open MPI leaks at its
/// start.
std::string on_ranks(int ranks) {
#ifdef IGANET_MPIEXEC
    return fmt::format("env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
                       "OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 "
                       "OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,ofi,uct,openib "
                       "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMP_NUM_THREADS=1 "
                       "LSAN_OPTIONS=detect_leaks=0 timeout 300 '{}' -n {} ",
                       IGANET_MPIEXEC, ranks);
#else
    SKIP("this build has no MPI, and so no " << ranks << " ranks");
    return {};
#endif
}

double curve_mismatch(const Shell& shell, const std::string& run, const std::string& other,
                      int rows) {
    const auto losses = [&](const std::string& name) {
        return to_tensor(shell.metrics(name, 2), {-1}, at::kDouble).slice(0, 0, rows);
    };
    return (losses(run) / losses(other) - 1).abs().max().item<double>();
}

std::size_t occurrences(const std::string& text, std::string_view word) {
    return (text.size() - replace_all(text, word, "").size()) / word.size();
}

} // namespace

TEST_CASE("ranks: 1, 2 and 4 give the same losses to rounding, and the same error within noise") {
    Shell shell;
    const std::string train = "iganet-train --config rod.json --steps 400 --set training.batch=18 "
                              "--set training.checkpoint_every=2 --output ";
    REQUIRE(shell.run(train + "1") == 0);
    for (const int ranks : {2, 4}) {
        const std::string run = std::to_string(ranks);
        REQUIRE(shell.run(fmt::format("{}{}{}", on_ranks(ranks), train, run)) == 0);
        CHECK(occurrences(shell.printed, "Trained for 400 steps") == 1);
        CHECK(shell.figure(run, "ranks") == ranks);
        CHECK(shell.metrics(run) == shell.metrics("1"));
        CHECK(curve_mismatch(shell, run, "1", 5) < 2e-5);
        CHECK_THAT(shell.figure(run, "validation_mean_error"),
                   WithinRel(shell.figure("1", "validation_mean_error"), 0.4));
    }
}

TEST_CASE("ranks: every optimiser and model takes the steps of one rank, and resumes on others") {
    const std::string options = GENERATE(
        "", "--set training.optimizer=adam --set training.batch=2",
        "--set training.optimizer=lbfgs",
        R"(--set 'parameters.q={"function": {"length": 0.5, "mean": 2, "std": 0.3}}' --set model.width=4 --set pde.diffusion=q^2)",
        R"(--set 'pde={"fields": {"u": "scalar"}, "equations": ["u^3 - div(k*grad(u)) = q"]}')");
    CAPTURE(options);
    Shell shell;
    const std::string train = "iganet-train --config rod.json --set training.precision=float64 " +
                              options + " --resume --output ";
    REQUIRE(shell.run(train + "alone --stop-after 16") == 75);
    REQUIRE(shell.run(on_ranks(3) + train + "shared --stop-after 7") == 75);
    REQUIRE(shell.run(on_ranks(2) + train + "shared --stop-after 9") == 75);
    CHECK(shell.difference("shared", "alone") < 2e-7);
}

TEST_CASE("ranks: a signal to one stops all at one step, and they resume to the same bits") {
    Shell shell;
    const std::string train = "iganet-train --config rod.json --steps 1000 --resume --output ";
    REQUIRE(shell.run(on_ranks(2) + train + "whole") == 0);
    const std::string recorded = "sh -c 'echo $$ >rank; exec \"$@\"' - ";
    for (const char* kill : {"kill -TERM $(cat rank)", "kill -USR1 $(cat rank)"}) {
        CHECK(shell.interrupt(
                  fmt::format("{0}{1}broken : -n 1 {2}{1}broken", on_ranks(1), train, recorded),
                  "[ -s broken/run.lock ]", kill) == 75);
    }
    CHECK(load_checkpoint(shell.path() / "broken/checkpoint.h5").step < 1000);
    REQUIRE(shell.run(on_ranks(2) + train + "broken") == 0);
    CHECK(shell.difference("broken", "whole") == 0);
}

TEST_CASE("ranks: when one fails or all do, they end with one message") {
    Shell shell;
    const std::string train = "iganet-train --config rod.json ";
    const auto fails = [&](const std::string& command, int status, const std::string& message) {
        // What Open MPI says of an abort ends in a zero byte.
        CHECK(shell.run(command + " >raw 2>&1; s=$?; tr -d '\\000' <raw; exit $s") == status);
        CHECK(occurrences(shell.printed, message) == 1);
    };
    fails(on_ranks(3) + train + "--set space.degre=2", 2, "did you mean \"degree\"");
    fails(on_ranks(2) + train + ": -n 1 iganet-train --config gone.json", 2,
          "error: rank 2: gone.json: cannot read");
    fails(on_ranks(2) + train + "--set training.learning_rate=1e30", 1, "not finite at step");
    fails(on_ranks(2) + train + "--set training.target_error=1e-12 --output short", 1,
          "error: training.target_error was not reached");
    fails("echo L | " + on_ranks(2) + "iganet-solve --config rod.json --cases /dev/stdin", 2,
          "cannot all read a pipe");
    fails(on_ranks(2) + "sh -c 'mkdir -p run/checkpoint.h5; exec " + train + "--output run'", 1,
          "checkpoint.h5: cannot write");
}

TEST_CASE("ranks: a sweep gives the file that one rank does") {
    Shell shell;
    std::string table = "L;q\r\n";
    Random random(2);
    for (int row = 0; row < 30001; ++row) {
        table += fmt::format("{};{}\r\n", random.real(1, 2), random.real(1, 3));
    }
    shell.write("cases.csv", table);
    REQUIRE(shell.run("iganet-train --config rod.json") == 0);
    const std::vector<std::pair<std::string, std::string>> sweeps = {
        {"iganet-infer runs/rod --cases cases.csv --grid 3", "grid/u"},
        {"iganet-solve --config rod.json --sample 2", "quantities/peak"},
        {"iganet-solve --config rod.json --sample 9 --set 'pde.source=q*exp(9*x)' --mesh-tolerance "
         "1e-6",
         "quantities/peak"},
        {"iganet-solve --sample 50 --config '" + shipped("duffing") + "'", "spline/time"}};
    for (const auto& [command, dataset] : sweeps) {
        REQUIRE(shell.run(command + " --output alone.h5") == 0);
        REQUIRE(shell.run(on_ranks(3) + command + " --output shared.h5") == 0);
        CHECK(occurrences(shell.printed, "wrote shared.h5") == 1);
        CHECK(mismatch(shell.dataset("shared.h5", dataset), shell.dataset("alone.h5", dataset)) <
              3e-6);
    }
    shell.write("cases.csv", table + "0;1\r\n");
    CHECK(shell.run(on_ranks(3) + sweeps[0].first +
                    " --output none.h5; s=$?; ! ls none.h5* && exit $s") == 2);
    CHECK(occurrences(shell.printed, "for L = 0, q = 1") == 1);
}

TEST_CASE("ranks: a batch script is one process, and tasks that MPI cannot join are refused") {
    Shell shell;
    const std::string job = "SLURM_NTASKS=4 SLURM_PROCID=0 ";
    const std::string step =
        job + "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 LSAN_OPTIONS=detect_leaks=0 ";
    const std::string train = "iganet-train --config rod.json --resume";
    CHECK(shell.run(step + train) == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("--mpi=pmix"));
    CHECK_FALSE(exists(shell.path() / "runs"));
    REQUIRE(shell.run(job + train) == 0);
    CHECK(shell.figure("runs/rod", "ranks") == 1);
    CHECK(shell.run(step + "IGANET_MPI=off " + train) == 0);
}

TEST_CASE("ranks: a rank that sees fewer GPUs than its number takes one that is there") {
    const at::Device device = open_backend("auto", "auto", 3)->device();
    CHECK(at::ones({2}, device).sum().item<double>() == 2);
}

TEST_CASE("ranks: NCCL takes our calls, on one GPU") {
    const auto backend = best_backend();
    const std::optional<Nccl> nccl = Nccl::connect(Ranks(), *backend);
    if (!nccl) {
        SKIP("there is no GPU with NCCL or RCCL");
        return;
    }
    for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
        const at::Tensor given = Random(1).tensor({1, 1001}).to(backend->device(), type);
        const at::Tensor own = at::zeros_like(given[0]);
        const at::Tensor all = at::zeros_like(given);
        nccl->sum_rows(given, own);
        nccl->sum(own);
        nccl->gather_rows(own, all);
        CHECK(all.equal(given));
    }
}

} // namespace iganet::test::ranks_test
