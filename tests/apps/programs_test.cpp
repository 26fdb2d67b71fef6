#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/io/checkpoint.h"
#include "support/shell.h"

namespace iganet::test::programs_test {

namespace fs = std::filesystem;

TEST_CASE("programs: a run writes its files, and the command that it suggests works") {
    Shell shell;
    REQUIRE(shell.run("iganet-train --config rod.json --output 'my run' --steps 300") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("unseen cases") && !ContainsSubstring("\r"));
    CHECK(shell.figure("my run", "steps") == 300);
    CHECK(shell.figure("my run", "validation_mean_error") < 2e-3);
    CHECK(load_checkpoint(shell.path() / "my run/checkpoint.h5").step == 300);
    CHECK_THAT(read_text(shell.path() / "my run/metrics.csv"),
               ContainsSubstring("step,seconds,loss,") && ContainsSubstring("\n300,"));
    REQUIRE(shell.run(std::string(split(trim(shell.printed), '\n').back())) == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("peak") && ContainsSubstring("0.28"));

    // The checkpoint needs no other file, and predicts what the model did before it was saved.
    fs::remove(shell.path() / "rod.json");
    const auto value = [&](const char* name) {
        return shell.dataset("my run/solution.h5", name)[2].item<double>();
    };
    REQUIRE(shell.run(fmt::format(
                "iganet-infer 'my run' --param L={} --param q={} --grid 65 --output a.h5",
                value("parameters/L"), value("parameters/q"))) == 0);
    CHECK(mismatch(shell.dataset("a.h5", "grid/u")[0],
                   shell.dataset("my run/solution.h5", "grid/u")[2]) < 3e-6);
}

TEST_CASE("programs: inference estimates its error and iterates to the closed form") {
    Shell shell;
    shell.write("cases.csv", "q,L\n1,1\n2.5,1.7\n3,4\n");
    REQUIRE(shell.run("iganet-train --config rod.json --quiet") == 0);
    REQUIRE(
        shell.run(
            "iganet-infer runs/rod/checkpoint.h5 --cases cases.csv --grid 401 --output rough.h5") ==
        0);
    CHECK_THAT(shell.printed, ContainsSubstring("warning: L = 4 is outside its range"));
    REQUIRE(shell.run("iganet-infer runs/rod --cases cases.csv --grid 401 --tolerance 1e-9 "
                      "--output a.h5 --output b/b.h5") == 0);
    REQUIRE(shell.run(
                "iganet-solve --config rod.json --cases cases.csv --grid 401 --output solved.h5") ==
            0);

    const at::Tensor x = shell.dataset("a.h5", "grid/x");
    REQUIRE(x.sizes().vec() == std::vector<std::int64_t>{3, 401, 1});
    const at::Tensor exact = shell.dataset("a.h5", "parameters/q").view({3, 1, 1}) / 4 * x *
                             (shell.dataset("a.h5", "parameters/L").view({3, 1, 1}) - x);
    for (const char* file : {"a.h5", "b/b.h5", "solved.h5"}) {
        CHECK(mismatch(shell.dataset(file, "grid/u"), exact) < 1e-10);
    }
    const at::Tensor actual =
        length((shell.dataset("rough.h5", "grid/u") - exact).flatten(1)) / length(exact.flatten(1));
    CHECK(mismatch(shell.dataset("rough.h5", "error_estimate") / actual.flatten(), at::ones({3})) <
          0.01);
    CHECK(shell.dataset("rough.h5", "iterations").max().item<double>() == 0);
    CHECK(shell.dataset("a.h5", "iterations").min().item<double>() > 0);
}

TEST_CASE("programs: the mesh's error is estimated, and training warns of a large one") {
    Shell shell;
    const std::string wavy =
        "--config rod.json --set 'pde.source=q*k*sin(3*pi*x/L)' --set space.elements=8 "
        "--set 'exact=q*(L/(3*pi))^2*sin(3*pi*x/L)' ";
    REQUIRE(shell.run("iganet-solve " + wavy + "--mesh-error --output a.h5") == 0);
    const auto truth = shell.dataset("a.h5", "true_error").item<double>();
    CHECK_THAT(shell.dataset("a.h5", "mesh_error").item<double>(), WithinRel(truth, 0.03));
    REQUIRE(shell.run("iganet-train --steps 1000 " + wavy) == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("too coarse"));
    REQUIRE(shell.run("iganet-infer runs/rod --mesh-error --output a.h5") == 0);
    CHECK_THAT(shell.dataset("a.h5", "mesh_error").item<double>(), WithinRel(truth, 0.03));
    REQUIRE(shell.run("iganet-train --config rod.json --output exact") == 0);
    CHECK_THAT(shell.printed, !ContainsSubstring("too coarse"));
}

TEST_CASE("programs: bad input exits 2 and writes nothing") {
    const auto [command, message] = GENERATE(table<std::string, std::string>({
        {"iganet-train --config none.json", "none.json: cannot read"},
        {"iganet-train --config rod.json --device cuda:99", "--device cuda:99: no such device"},
        {"iganet-train --config rod.json --output ''", "--output: the name is empty"},
        {"iganet-train --config rod.json --stpes 5", "did you mean \"--steps\""},
        {"iganet-train --config rod.json --steps many", "training.steps"},
        {"iganet-train --config rod.json --set boundary=[]",
         "rod.json: boundary: the problem is singular"},
        {"iganet-solve --config rod.json --param l=1", "did you mean \"L\""},
        {"iganet-solve --config rod.json --param k=-1 --output a.h5",
         "rod.json: pde.diffusion: this must be positive"},
        {"iganet-solve --config rod.json --output a.xyz", "unknown format"},
        {"iganet-solve --config rod.json --tolerance 0", "positive"},
        {"iganet-solve --config rod.json --method rk4", "are for ODEs"},
        {"iganet-solve --config rod.json --keep final", "does not depend on time"},
        {"iganet-train --config rod.json --set training.loss=energy --set pde.velocity=[1]",
         "no energy"},
        {"iganet-infer rod.json", "rod.json: this is a config"},
        {"iganet-train rod.json", "follows --config"},
    }));
    Shell shell;
    CHECK(shell.run(command) == 2);
    CHECK_THAT(shell.printed, ContainsSubstring(message));
    CHECK(std::distance(fs::directory_iterator(shell.path()), {}) == 2);
}

TEST_CASE("programs: a check prints the size and trains nothing") {
    Shell shell;
    REQUIRE(shell.run("iganet-train --config rod.json --check --set space.elements=10") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("10 unknowns") && ContainsSubstring("memory"));
    CHECK_FALSE(fs::exists(shell.path() / "runs"));
}

TEST_CASE("programs: a parameter on a logarithmic scale can be given a negative value") {
    Shell shell;
    const std::string solve = R"(iganet-solve --config rod.json --param q=-2 --output )";
    REQUIRE(shell.run(solve + "linear.h5") == 0);
    REQUIRE(shell.run(solve + R"(log.h5 --set 'parameters.q={"range": [1, 3], "scale": "log"}')") ==
            0);
    CHECK(shell.dataset("log.h5", "parameters/q").item<double>() == -2);
    CHECK(shell.dataset("log.h5", "quantities/peak")
              .equal(shell.dataset("linear.h5", "quantities/peak")));
}

TEST_CASE("programs: a missed tolerance or target exits 1, and a target that can be met is") {
    Shell shell;
    CHECK(shell.run(
              "iganet-solve --config rod.json --set 'pde.source=sin(9*x)' --tolerance 1e-30") == 1);
    CHECK_THAT(shell.printed, ContainsSubstring("did not reach the tolerance"));
    CHECK(shell.run("iganet-train --config rod.json --set training.target_error=1e-12") == 1);
    CHECK(shell.run("iganet-train --config rod.json --resume --set training.steps=null --set "
                    "training.target_error=3e-4") == 0);
    CHECK(shell.figure("runs/rod", "validation_mean_error") <= 3e-4);
}

TEST_CASE("programs: a target is judged on the trained model, even if the untrained one meets it") {
    Shell shell;
    CHECK(shell.run("iganet-train --config rod.json --set parameters.L=1 --set parameters.q=1 "
                    "--set training.target_error=1e-4") == 0);
    CHECK(shell.figure("runs/rod", "validation_mean_error") <= 1e-4);
}

TEST_CASE("programs: likely slips get a warning and an answer") {
    const auto [options, warning] = GENERATE(table<std::string, std::string>({
        {"--set pde.source=1", "parameters.q varies, but nothing depends on it"},
        {R"(--set 'boundary=[{"sides": "all", "robin": {"alpha": -1}}]')", "side u0 is negative"},
        {"--param k=3", "the constant 2"},
    }));
    Shell shell;
    CHECK(shell.run("iganet-solve --config rod.json " + options) == 0);
    CHECK_THAT(shell.printed, ContainsSubstring(warning));
}

TEST_CASE("programs: a condition that takes in much of a side, but not all, gets a warning") {
    Shell shell;
    shell.write("plate.json", R"({"geometry": {"box": [[0, 1], [0, 1]]}, "space": {"elements": 2},
        "pde": {"type": "poisson", "source": 1}, "boundary": [{"where": "x < 1e-9", "dirichlet": 0}]})");
    const auto printed = [&](const std::string& where) {
        REQUIRE(
            shell.run(fmt::format(
                R"(iganet-solve --config plate.json --set 'boundary={{"where": "{}", "dirichlet": 0}}')",
                where)) == 0);
        return shell.printed;
    };
    CHECK_THAT(printed("x < 0.5"), ContainsSubstring("only a part of side v0"));
    CHECK_THAT(printed("x < 0.05"), !ContainsSubstring("warning"));
}

TEST_CASE("programs: a benchmark names a bad option") {
    const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
        {"", "contraction, formula"},
        {"spline --samples nan", "--samples nan: this must be a whole number"},
        {"spline --samples 10 --size 1e2 --degree 2.5", "--degree 2.5"},
        {"infer --config rod.json --error nan", "must be a positive number"},
    }));
    Shell shell;
    CHECK(shell.run("iganet-bench " + arguments) == 2);
    CHECK_THAT(shell.printed, ContainsSubstring(cause));
}

TEST_CASE("programs: a precision that the device lacks is refused, with those that it has") {
    Shell shell;
    CHECK(shell.run("iganet-train --config rod.json --device cpu --set training.precision=tf32") ==
          2);
    CHECK_THAT(shell.printed, ContainsSubstring("has no tf32; it has float64, float32"));
    CHECK(shell.run("iganet-solve --config rod.json --device cpu --set training.precision=tf32") ==
          0);
}

TEST_CASE("programs: each benchmark checks its variants and prints its figure") {
    const auto [arguments, figure] = GENERATE(table<std::string, std::string>({
        {"spline --samples 100 --size 8", "ns_per_sample"},
        {"operator --samples 500 --degree 2", "unknowns_per_second"},
        {"formula --samples 1e4", "ns_per_sample"},
        {"contraction --size 6 --samples 3", "microseconds"},
        {"ode --samples 64", "ns_per_step"},
        {"step --config rod.json --samples 4", "megabytes"},
        {"scaling --config rod.json", "ms_per_step"},
        {"train --config rod.json --error 1e-2", "seconds"},
        {"infer --config rod.json --error 1e-2 --samples 8", "cases_per_second"},
    }));
    Shell shell;
    REQUIRE(shell.run("iganet-bench --json " + arguments + " 2>log") == 0);
    for (const std::string_view line : split(trim(shell.printed), '\n')) {
        CHECK(parse_json(line).at(figure) > 0);
    }
}

} // namespace iganet::test::programs_test
