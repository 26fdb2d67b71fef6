#include <numbers>

#include "support/shell.h"

namespace iganet::test::functions_test {
namespace {

constexpr const char* loaded_rod =
    R"json({"parameters": {"f": {"function": {"length": 0.6, "std": 2, "mean": 5}}, "c": [0, 9]},
    "geometry": {"box": [[0, 2]]}, "space": {"elements": 24},
    "pde": {"type": "poisson", "source": "f", "reaction": "c*f"}, "boundary": [{"sides": "all", "dirichlet": 0}]})json";

} // namespace

TEST_CASE("functions: draws have the stated mean and covariance") {
    const bool periodic = GENERATE(false, true);
    Shell shell;
    shell.write(
        "plate.json",
        fmt::format(
            R"json({{"parameters": {{"f": {{"function": {{"length": 0.4, "std": 2, "mean": 5}}}}}},
        "geometry": {{"box": [[0, 2], [0, 1]]}}, "space": {{"degree": 2, "elements": [12, 6]}},
        "pde": {{"type": "poisson", "source": "f", "reaction": 1}}, "boundary": [{}]}})json",
            periodic ? R"({"sides": ["u0", "u1"], "periodic": true})" : ""));
    REQUIRE(shell.run("iganet-solve --config plate.json --sample 4000 --grid 5 --output a.h5") ==
            0);
    const at::Tensor f = shell.dataset("a.h5", "grid/f").squeeze(2) - 5;
    const at::Tensor x = shell.dataset("a.h5", "grid/x")[0];
    const at::Tensor apart = (x.unsqueeze(0) - x.unsqueeze(1)).abs();
    if (periodic) {
        apart.select(2, 0).copy_(apart.select(2, 0).minimum(2 - apart.select(2, 0)));
    }
    CHECK(f.mean(0).abs().max().item<double>() < 0.12);
    CHECK(mismatch(f.t().mm(f) / 4000, 4 * (apart.square().sum(2) / (-2 * 0.16)).exp()) < 0.08);
}

TEST_CASE("functions: a formula stands in for a source, a coefficient, or data") {
    const std::string heat =
        R"json("time": {"end": 0.1}, "pde": {"type": "heat"}, "initial": {"u": "f"},
        "boundary": [{"sides": "all", "dirichlet": 0}], "exact": {"u": "exp(-2*pi^2*t)*sin(pi*x)*sin(pi*y)"})json";
    const auto [rest, formula] = GENERATE_COPY(table<std::string, std::string>({
        {R"json("pde": {"type": "poisson", "source": "f"}, "boundary": [{"sides": "all", "dirichlet": 0}],
            "exact": {"u": "sin(pi*x)*sin(pi*y)"})json",
         "2*pi^2*sin(pi*x)*sin(pi*y)"},
        {R"json("pde": {"type": "poisson", "diffusion": "exp(f)"}, "exact": {"u": "1/(1 + x)"},
            "boundary": [{"sides": "west", "dirichlet": 1}, {"sides": "east", "dirichlet": 0.5}])json",
         "2*log(1 + x)"},
        {R"json("pde": {"type": "poisson"}, "boundary": [{"sides": "all", "dirichlet": "f"}],
            "exact": {"u": "exp(x)*cos(y)"})json",
         "exp(x)*cos(y) + x*(1 - x)*y*(1 - y)"},
        {heat, "sin(pi*x)*sin(pi*y)"},
    }));
    Shell shell;
    shell.write("plate.json", R"({"parameters": {"f": {"function": {"length": 0.3}}},
        "geometry": {"box": [[0, 1], [0, 1]]}, )" +
                                  rest + "}");
    REQUIRE(shell.run("iganet-solve --config plate.json --output a.h5 --param 'f=" + formula +
                      "'") == 0);
    CHECK(shell.dataset("a.h5", "true_error").item<double>() < 1e-5);
}

TEST_CASE("functions: a U-Net learns, resumes to the same bits, and answers for a formula") {
    Shell shell;
    shell.write("loaded.json", loaded_rod);
    const std::string train = "iganet-train --config loaded.json --steps 300 --output ";
    REQUIRE(shell.run(train + "whole") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("unet"));
    CHECK(shell.figure("whole", "validation_mean_error") < 1e-2);
    CHECK(shell.run(train + "broken & for i in $(seq 9000); do [ -e broken/metrics.csv ] && break; "
                            "sleep 0.01; done; kill $!; wait $!") == 75);
    REQUIRE(shell.run(train + "broken --resume") == 0);
    CHECK(shell.dataset("broken/checkpoint.h5", "model/output")
              .equal(shell.dataset("whole/checkpoint.h5", "model/output")));

    const std::string question = " --param c=6 --param 'f=5 + 2*sin(pi*x)' --grid 201 --output ";
    REQUIRE(shell.run("iganet-infer whole" + question + "rough.h5") == 0);
    REQUIRE(shell.run("iganet-solve --config loaded.json" + question + "solved.h5") == 0);
    CHECK(mismatch(shell.dataset("rough.h5", "grid/f"),
                   5 + 2 * (std::numbers::pi * shell.dataset("rough.h5", "grid/x")).sin()) < 2e-5);
    const at::Tensor solution = shell.dataset("solved.h5", "grid/u");
    const auto error =
        ((shell.dataset("rough.h5", "grid/u") - solution).norm() / solution.norm()).item<double>();
    CHECK(error < 4e-3);
    CHECK_THAT(shell.dataset("rough.h5", "error_estimate").item<double>(), WithinRel(error, 0.01));
}

TEST_CASE("functions: the mesh's error counts that of a formula which it cannot resolve") {
    Shell shell;
    shell.write(
        "load.json",
        R"json({"parameters": {"f": {"function": {"length": 0.2}}}, "geometry": {"box": [0, 1]},
        "pde": {"type": "poisson", "source": "f"}, "boundary": [{"sides": "all", "dirichlet": 0}]})json");
    REQUIRE(shell.run("iganet-solve --config load.json --param 'f=exp(-((x - 0.775)/0.025)^2)' "
                      "--mesh-error --output out.h5") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("the mesh is too coarse for f"));
    CHECK(shell.dataset("out.h5", "mesh_error").item<double>() > 0.2);
}

TEST_CASE("functions: a faulty one exits 2, with the cause") {
    const auto [options, cause] = GENERATE(table<std::string, std::string>({
        {"--param 'f=sin(q)'", "unknown name \"q\""},
        {"--param 'f=1/x'", "finite"},
        {"--set parameters.f.function.length=0", "positive"},
        {R"(--set 'geometry.box=[[0, "f"]]')", "a function can stand only"},
    }));
    Shell shell;
    shell.write("loaded.json", loaded_rod);
    CHECK(shell.run("iganet-solve --config loaded.json " + options) == 2);
    CHECK_THAT(shell.printed, ContainsSubstring(cause));
}

} // namespace iganet::test::functions_test
