#include "support/manufactured.h"
#include "support/patchwork.h"
#include "support/shell.h"

namespace iganet::test::patches_test {

TEST_CASE("patches: however they are turned, they give what one creased patch does") {
    const unsigned seed = GENERATE(range(0U, 2U));
    const int dimension = GENERATE(2, 3);
    const auto [rest, field] = GENERATE(table<std::string, std::string>({
        {R"json("pde": {"type": "poisson", "diffusion": "1 + x*y", "source": "exp(x)"}, "boundary": [
            {"where": "x < 1e-9", "dirichlet": "y"}, {"where": "nx > 0.7", "robin": {"alpha": 2, "value": 1}}])json",
         "u"},
        {R"json("pde": {"type": "elasticity", "young": 2e11, "poisson_ratio": 0.3},
            "boundary": [{"where": "x < 1e-9", "dirichlet": 0}, {"where": "ny > 0.7", "neumann": "1e6*grad(y)"}])json",
         "u[1]"},
        {R"json("pde": {"type": "navier_stokes", "force": "5*x*grad(y)"}, "boundary": [{"sides": "all", "dirichlet": 0}])json",
         "p"},
        {R"json("pde": {"type": "heat", "source": "t*y"}, "time": {"end": 0.3, "elements": 2}, "initial": "x",
            "boundary": [{"where": "x < 1e-9", "dirichlet": 0}])json",
         "u"},
    }));
    CAPTURE(seed, dimension, rest);
    Random random(seed);
    const std::vector<int> cuts(dimension, dimension == 2 ? 3 : 2);
    const auto solve = [&](const Json& geometry, int elements) {
        return solve_config(config_on(
            bent(geometry, dimension),
            fmt::format(
                R"json({0}, "space": {{"degree": {3}, "elements": {2}}}, "quantities": {{"square": {{"integral": "{1}^2*(1 + x)"}},
            "probe": {{"value": "{1}", "at": {4}}}}})json",
                rest, field, elements, 4 - dimension,
                dimension == 2 ? "[0.7, 0.8]" : "[0.7, 0.8, 0.3]")));
    };
    const State whole = solve(creased_box(cuts), 2 * cuts[0]);
    const State cut = solve(scrambled_box(cuts, random), 2);
    for (const char* name : {"quantities/square", "quantities/probe"}) {
        CHECK_THAT(number_in(cut, name), WithinRel(number_in(whole, name), 1e-10));
    }
}

TEST_CASE("patches: neighbours with other knots and degrees are refined until they conform") {
    Random random(GENERATE(range(0U, 6U)));
    const std::vector<int> cuts = GENERATE(std::vector{3}, std::vector{3, 2}, std::vector{2, 2, 1});
    const std::string exact = cuts.size() == 1 ? "2*x" : "x^2 - y^2 + x*y";
    const State rows = solve_config(config_on(
        scrambled_box(cuts, random, true),
        fmt::format(
            R"json("space": {{"degree": {1}, "elements": {1}}}, "pde": {{"type": "poisson"}}, "exact": "{0}",
        "boundary": [{{"sides": "all", "dirichlet": "{0}"}}])json",
            exact, cuts.size() == 2 ? "[2, 3]" : "2")));
    CHECK(number_in(rows, "true_error") < 1e-10);
}

TEST_CASE("patches: each kind of equation converges at the degree plus one") {
    Random random(1);
    const std::string rest = GENERATE(
        manufactured("-div((1 + #^2)*grad(#)) - 30*#", "sin(x + y^2)"),
        std::string(
            R"json("pde": {"fields": {"u": "scalar", "v": "scalar"}, "equations": ["dt(u) = v", "dt(v) = lap(u)"]},
            "time": {"end": 1, "elements": "N"}, "initial": {"u": "sin(3*x)", "v": "-3*cos(3*x)"},
            "boundary": [{"sides": "all", "dirichlet": "sin(3*x - 3*t)"}], "exact": {"u": "sin(3*x - 3*t)"})json"),
        std::string(
            R"json("pde": {"fields": {"u": "vector", "p": "scalar"}, "equations": ["dt(u) - lap(u) + grad(p) = 0", "div(u) = 0"]},
            "define": {"w": "exp(-2*t)*[sin(x)*cos(y), -cos(x)*sin(y)]"}, "time": {"end": 1, "elements": "N"}, "initial": {"u": "w"},
            "boundary": [{"sides": "all", "dirichlet": "w"}], "exact": {"u": "w"})json"));
    CAPTURE(rest);
    CHECK(order_of_convergence(config_on(bent(scrambled_box({2, 2}, random), 2),
                                         R"("space": {"degree": 2, "elements": "N"}, )" + rest),
                               3) > 2.7);
}

TEST_CASE("patches: periodic sides find their shifted copies") {
    Random random(GENERATE(range(0U, 3U)));
    const State rows = solve_config(
        config_on(scrambled_box({3, 2}, random), R"json("space": {"degree": 4, "elements": 4},
        "define": {"w": "sin(2*pi*x + 1)*cos(2*pi*y + 2)"}, "exact": "w", "boundary": [{"sides": "all", "periodic": true}],
        "pde": {"type": "poisson", "reaction": 1, "source": "w - lap(w)"})json"));
    CHECK(number_in(rows, "true_error") < 2e-4);
}

TEST_CASE("patches: a disc and a ball close on themselves, and have one value at the centre") {
    const auto [geometry, exact] = GENERATE(table<std::string, std::string>(
        {{R"json({"box": [[0, 1], [0, "2*pi"]], "map": ["x*cos(y)", "x*sin(y)"]})json",
          "exp(x)*cos(y)"},
         {R"json({"patches": [{"box": [[0, 1], [0, 2]]}, {"box": [[1, 0], [2, 4]]}, {"box": [[0, 1], ["2*pi", 4]]}],
            "map": ["x*cos(y)", "x*sin(y)"]})json",
          "exp(x)*cos(y)"},
         {R"json({"box": [[0, 1], [0, "pi"], [0, "2*pi"]], "map": ["x*sin(y)*cos(z)", "x*sin(y)*sin(z)", "x*cos(y)"]})json",
          "1 + x + z"}}));
    CAPTURE(geometry);
    const std::string json = config_on(Json::parse(geometry),
                                       fmt::format(R"json("space": {{"degree": 2, "elements": "N"}},
        "pde": {{"type": "poisson"}}, "exact": "{0}", "boundary": [{{"sides": "all", "dirichlet": "{0}"}}])json",
                                                   exact));
    CHECK(order_of_convergence(json, 8) > 2.8);
    const State rows = solve_config(with_elements(json, 4), 4);
    const at::Tensor centre =
        rows.at("grid/u").squeeze(2).masked_select(rows.at("grid/x").abs().amax(2) < 1e-12);
    REQUIRE(centre.numel() >= 4);
    CHECK((centre.max() - centre.min()).item<double>() < 1e-13);
}

TEST_CASE("patches: a gradient is sound at an interface, a pole and a singular corner") {
    const auto [geometry, diffusion, solution, at] = GENERATE(table<std::string, std::string,
                                                                    std::string, std::string>(
        {{R"({"patches": [{"box": [[0, 1], [0, 1]]}, {"box": [[1, 2], [0, 1]]}]})",
          "if(x < 1, 1, 4)", "min(x, 0.75 + x/4)", "[1, 0.5]"},
         {R"json({"box": [[0, 1], [0, "2*pi"]], "map": ["x*cos(y)", "x*sin(y)"]})json", "1", "x",
          "[0, 0]"},
         {R"json({"degree": 2, "knots": [[0,0,0,1,1,1], [0,0,0,1,1,1]], "points": [[-1,-1], [0,-2], [1,-1], [-2,0], [0,0], [2,0], [-1,1], [0,2], [1,1]],
            "weights": [1, "sqrt(0.5)", 1, "sqrt(0.5)", 1, "sqrt(0.5)", 1, "sqrt(0.5)", 1]})json",
          "1", "x", "[0, 0]"}}));
    const State rows = solve_config(
        config_on(Json::parse(geometry), fmt::format(R"json("define": {{"flux": "{0}*dx(u)"}},
        "pde": {{"type": "poisson", "diffusion": "{0}"}}, "boundary": [{{"sides": "all", "dirichlet": "{1}"}}],
        "quantities": {{"most": {{"max": "flux"}}, "least": {{"min": "flux"}}, "there": {{"value": "flux", "at": {2}}}}})json",
                                                     diffusion, solution, at)));
    for (const std::string name : {"most", "least", "there"}) {
        CAPTURE(geometry, name);
        CHECK_THAT(number_in(rows, "quantities/" + name), WithinAbs(1, 2e-3));
    }
}

TEST_CASE("patches: the channel has the drag and the pressures of Schaefer and Turek") {
    const State rows = solve_config(
        load_config(shipped("obstacle"),
                    {"parameters.speed=0.3", "parameters.radius=0.05", "space.elements=10"}));
    CHECK_THAT(number_in(rows, "quantities/drag_coefficient"), WithinRel(5.5795, 1e-2));
    CHECK_THAT(number_in(rows, "quantities/front_pressure") -
                   number_in(rows, "quantities/back_pressure"),
               WithinRel(0.11752, 1e-2));
}

TEST_CASE("patches: a U-Net learns a function across them, and results hold every patch") {
    Random random(2);
    Shell shell;
    shell.write("p.json", config_on(scrambled_box({2, 2}, random),
                                    R"json("space": {"degree": 2, "elements": 4},
        "parameters": {"f": {"function": {"length": 0.4, "std": 0.5}}}, "training": {"steps": 200, "validation_cases": 16},
        "pde": {"type": "poisson", "diffusion": "exp(f)", "source": "2*exp(f)"}, "boundary": [{"where": "x < 1e-9", "dirichlet": 0}])json"));
    shell.write("at.csv", "x,y\n0.2,0.9\n0.75,0.25\n0.5,0.5\n");
    REQUIRE(shell.run("iganet-train --config p.json --output run") == 0);
    CHECK(shell.figure("run", "validation_mean_error") < 6e-2);
    REQUIRE(shell.run("iganet-infer run --param f=y --tolerance 1e-9 --points at.csv --grid 3 "
                      "--output out.h5") == 0);
    CHECK(mismatch(shell.dataset("out.h5", "points/u").flatten(),
                   to_tensor(std::vector{0.36, 0.9375, 0.75}, {3}, at::kDouble)) < 1e-9);
    CHECK(shell.dataset("out.h5", "grid/u").size(1) == 4 * 9);
    CHECK(mismatch(shell.dataset("out.h5", "grid/f"),
                   shell.dataset("out.h5", "grid/x").narrow(2, 1, 1)) < 1e-12);
    CHECK(shell.has_dataset("out.h5", "spline/functions/f/patch_3/coefficients"));
}

} // namespace iganet::test::patches_test
