#include "iganet/io/checkpoint.h"
#include "support/manufactured.h"
#include "support/shell.h"

namespace iganet::test::convection_test {
namespace {

/// A wind from the west carries a unit source, so u = x but for a layer in the east.
std::string windy(const std::string& pde, const std::string& parameters = R"({"k": 1e-5})") {
    return fmt::format(R"json({{"parameters": {}, "geometry": {{"box": [[0, 1], [0, 1]]}},
        "pde": {{{}}}, "boundary": [{{"sides": ["west", "east"], "dirichlet": 0}}],
        "quantities": {{"early": {{"value": "u", "at": [0.21, 0.5]}}, "late": {{"value": "u", "at": [0.6, 0.3]}}}}}})json",
                       parameters, pde);
}

constexpr const char* built_in =
    R"("type": "poisson", "diffusion": "k", "velocity": [1, 0], "source": 1)";

} // namespace

TEST_CASE("convection: at a Peclet number of 1e5 the answer is right away from the layer") {
    const std::string pde = GENERATE(
        built_in, R"json("fields": {"u": "scalar"}, "equations": ["dx(u) - k*lap(u) = 1"])json",
        R"json("fields": {"u": "scalar"}, "equations": ["div(k*grad(u) - [u, 0]) = -1"])json");
    CAPTURE(pde);
    const State rows = solve_config(windy(pde));
    CHECK_THAT(number_in(rows, "quantities/early"), WithinRel(0.21, 0.02));
    CHECK_THAT(number_in(rows, "quantities/late"), WithinRel(0.6, 0.02));
    const State plain = solve_config(windy(pde + R"(, "stabilisation": "none")"));
    CHECK(std::abs(number_in(plain, "quantities/early") - 0.21) > 0.1);
}

TEST_CASE("convection: a mesh that resolves the layer gets no upwinding") {
    const auto late = [](const std::string& rest) {
        return number_in(solve_config(windy(built_in + rest, R"({"k": 0.04})")), "quantities/late");
    };
    CHECK_THAT(late(""), WithinRel(late(R"(, "stabilisation": "none")"), 1e-9));
}

TEST_CASE("convection: upwinding keeps the order of convergence") {
    const std::string left =
        GENERATE("(1 + y)*dx(#) + x*dy(#) - 1e-4*lap(#)", "(2 + #)*dx(#) + dy(#) - 1e-4*lap(#)");
    CHECK(order_of_convergence(on_bent_box(2, manufactured(left, "sin(2*x)*cos(y)")), 6) > 2.8);
}

TEST_CASE("convection: a fast flow keeps its order, with its pressure") {
    // Kovasznay's flow at a Reynolds number of 1000.
    CHECK(order_of_convergence(R"json({"define": {"l": "500 - sqrt(500^2 + 4*pi^2)",
        "w": ["1 - exp(l*x)*cos(2*pi*y)", "l/(2*pi)*exp(l*x)*sin(2*pi*y)"]},
        "geometry": {"box": [[0, 1], [0.3, 0.7]]}, "space": {"degree": 2, "elements": "N"},
        "pde": {"type": "navier_stokes", "viscosity": 1e-3},
        "boundary": [{"sides": "all", "dirichlet": "w"}], "exact": {"u": "w"}})json",
                               4) > 3);
}

TEST_CASE("convection: a front moves in time without ripples from the outlet") {
    const State rows =
        solve_config(R"json({"geometry": {"box": [[0, 1]]}, "space": {"elements": 32},
        "time": {"end": 2}, "initial": 0, "pde": {"type": "heat", "diffusion": 1e-5, "velocity": [1], "source": 1},
        "boundary": [{"sides": "all", "dirichlet": 0}], "quantities": {"c": {"value": "u", "at": [0.4]}}})json");
    CHECK_THAT(number_in(rows, "quantities/c"), WithinRel(0.4, 0.02));
}

TEST_CASE("convection: a network learns the upwinded solutions, and an old one keeps its own") {
    Shell shell;
    shell.write("p.json", windy(built_in, R"({"k": {"range": [1e-5, 1e-2], "scale": "log"}})"));
    REQUIRE(shell.run(
                "iganet-train --config p.json --steps 150 --set training.validation_cases=16 "
                "--set training.batch=16 && iganet-infer runs/p --param k=1e-5 --output new.h5") ==
            0);
    CHECK(shell.figure("runs/p", "validation_median_error") < 0.01);
    CHECK_THAT(shell.dataset("new.h5", "quantities/early").item<double>(), WithinRel(0.21, 0.03));

    Checkpoint checkpoint = load_checkpoint(shell.path() / "runs/p/checkpoint.h5");
    checkpoint.config.revision = Revision::first;
    save_checkpoint(shell.path() / "runs/p/checkpoint.h5", checkpoint);
    REQUIRE(shell.run("iganet-solve --config p.json --param k=1e-5 --set pde.stabilisation=none "
                      "--output plain.h5") == 0);
    // It is written anew when it is resumed.
    for (const std::string before :
         {"true", "iganet-train --config p.json --resume --steps 152 --set "
                  "training.validation_cases=16 --set training.batch=16"}) {
        REQUIRE(
            shell.run(before +
                      " && iganet-infer runs/p --param k=1e-5 --tolerance 1e-8 --output old.h5") ==
            0);
        CHECK(mismatch(shell.dataset("old.h5", "quantities/early"),
                       shell.dataset("plain.h5", "quantities/early")) < 1e-5);
    }
}

} // namespace iganet::test::convection_test
