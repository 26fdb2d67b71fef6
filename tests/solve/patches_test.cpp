#include "iganet/check/case_checker.h"
#include "iganet/precond/direct_lu.h"
#include "iganet/precond/fast_diagonalisation.h"
#include "support/host_gpu.h"
#include "support/manufactured.h"
#include "support/patchwork.h"
#include "support/shell.h"

namespace iganet::test::patches_test {
namespace {

Json bent(Json geometry, int dimension) {
    geometry["map"] = dimension == 2 ? Json{"x + 0.2*x*y^2", "y + 0.15*sin(2*x)"}
                                     : Json{"x + 0.2*x*y*z", "y + 0.15*sin(2*x)", "z + 0.1*x*y"};
    return geometry;
}

/// The Krylov steps to 1e-8, with no direct solver to fall back on.
int steps_needed(const std::string& json,
                 const std::shared_ptr<Backend>& backend = best_backend()) {
    const Problem problem = read_config(parse_config(json)).problem;
    const Discretisation discretisation(problem, backend);
    const CaseTable middle = screening_cases(problem.parameters, 1);
    const Solver solver = make_solver(
        make_system(discretisation, CaseChecker(discretisation).check(middle).may_be_indefinite),
        middle);
    const Batch batch = discretisation.batch(middle);
    const at::Tensor start = solver.initial_guess(batch);
    const at::Tensor solution = solver.solve(batch, start, 1e-11).coefficients;
    int steps = 2;
    while (steps < 200 &&
           mismatch(start + solver.krylov().correction(batch, start, steps), solution) > 1e-8) {
        steps += 2 + steps / 8;
    }
    return steps;
}

std::string loaded(const Json& geometry, int elements,
                   const std::string& sides = R"("sides": "all")") {
    return config_on(geometry, fmt::format(R"json("space": {{"degree": 2, "elements": {}}},
        "pde": {{"type": "poisson", "source": "exp(x*y + y)"}}, "boundary": [{{{}, "dirichlet": 0}}])json",
                                           elements, sides));
}

} // namespace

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

TEST_CASE("patches: the steps hardly grow with the mesh, nor with the number of patches") {
    const std::string sides = GENERATE(R"("sides": "all")", R"("where": "x < 1e-9")");
    const int few = steps_needed(loaded(bent(cut_box({2, 2}), 2), 6, sides));
    CHECK(few < 30);
    CHECK(steps_needed(loaded(bent(cut_box({2, 2}), 2), 24, sides)) < 2 * few);
    CHECK(steps_needed(loaded(bent(cut_box({8, 8}), 2), 6, sides)) < 2 * few);
    CHECK(steps_needed(loaded(bent(cut_box({32, 1}), 2), 6, sides)) < 2 * few);
    CHECK(steps_needed(loaded(bent(cut_box({3, 3, 3}), 3), 3, sides)) < 2 * few);
}

TEST_CASE("patches: the steps do not feel a material that jumps between them") {
    const auto with = [](const std::string& diffusion) {
        return steps_needed(config_on(
            cut_box({4, 4}),
            R"json("space": {"degree": 2, "elements": 4}, "boundary": [{"sides": "all", "dirichlet": 0}],
            "pde": {"type": "poisson", "source": 1, "diffusion": ")json" +
                diffusion + "\"}"));
    };
    CHECK(with("if(abs(x - 0.5) < 0.25 && abs(y - 0.5) < 0.25, 1e4, 1)") < 2 * with("1"));
}

TEST_CASE("patches: every back end takes the same steps") {
    Random random(3);
    const std::string json = loaded(bent(scrambled_box({2, 1}, random), 2), 3);
    CHECK(steps_needed(json, make_aten_backend(at::kCPU)) == steps_needed(json));
}

TEST_CASE("patches: diagonal scaling halves the steps where a coefficient is no product") {
    const Json geometry = GENERATE(cut_box({1, 1}), cut_box({2, 1}));
    const Discretisation discretisation(
        read_config(
            parse_config(config_on(
                geometry,
                R"json("space": {"degree": 2, "elements": 24}, "boundary": [{"sides": "all", "dirichlet": 0}],
        "pde": {"type": "poisson", "source": 1, "diffusion": "exp(2*sin(6*x)*sin(7*y))"})json")))
            .problem,
        best_backend());
    const CaseTable one{.cases = 1};
    const Batch batch = discretisation.batch(one);
    const SystemPtr system = make_system(discretisation, false);
    const Solver chosen = make_solver(system, one);
    const at::Tensor start = chosen.initial_guess(batch);
    const Solver unscaled =
        chosen.with({{std::make_shared<const FastDiagonalisation>(
                          system, system->linearise(batch, start), Precision::float64),
                      1000}});
    const auto steps = [&](const Solver& solver) {
        return solver.solve(batch, start, 1e-6).iterations.item<int>();
    };
    CHECK(2 * steps(chosen) < steps(unscaled));
}

TEST_CASE("patches: steps past convergence do no harm") {
    const Discretisation discretisation(
        read_config(parse_config(loaded(cut_box({2, 2}), 2))).problem, best_backend(),
        GENERATE(at::kFloat, at::kDouble));
    const CaseTable one{.cases = 1};
    const Solver solver = make_solver(make_system(discretisation, false), one);
    const Batch batch = discretisation.batch(one);
    const at::Tensor start = solver.initial_guess(batch);
    CHECK(mismatch(solver.krylov().correction(batch, start, 140),
                   solver.krylov().correction(batch, start, 14)) < 3e-6);
}

TEST_CASE("patches: the direct solver inverts the Jacobian across them") {
    Random random(GENERATE(range(0U, 2U)));
    const std::string rest = GENERATE(
        R"json("pde": {"type": "stokes", "force": ["y", 0]}, "boundary": [{"sides": "all", "dirichlet": 0}])json",
        R"json("pde": {"type": "heat", "source": "y"}, "time": {"end": 1, "elements": 2}, "initial": 0, "boundary": [{"where": "x < 1e-9", "dirichlet": 0}])json",
        R"json("pde": {"type": "poisson", "source": "y", "reaction": 1}, "boundary": [{"sides": "all", "periodic": true}])json");
    const Discretisation discretisation(
        read_config(parse_config(config_on(scrambled_box({4, 2}, random),
                                           R"("space": {"degree": 2, "elements": 5}, )" + rest)))
            .problem,
        best_backend());
    const CaseTable one{.cases = 1};
    const Solver solver = make_solver(make_system(discretisation, true), one);
    const Batch batch = discretisation.batch(one);
    const SolveResult direct = solver
                                   .with({{std::make_shared<const DirectLU>(
                                               solver.parts().lu, solver.krylov().preconditioner),
                                           30}})
                                   .solve(batch, solver.initial_guess(batch), 1e-9);
    CHECK(direct.error_estimate.item<double>() < 1e-9);
    CHECK(direct.iterations.item<int>() <= 2);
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

TEST_CASE("sparse: every back end multiplies as the dense matrix does") {
    Random random(GENERATE(range(0U, 2U)));
    const at::Tensor dense = at::zeros({300, 40}, at::kDouble);
    std::vector<SparseMatrix::Entry> entries;
    for (int i = 0; i < 500; ++i) {
        entries.push_back({random.integer(0, 299), random.integer(0, 39), random.real(-1, 1)});
        dense[entries.back().row][entries.back().column] += entries.back().value;
    }
    const at::Tensor x = random.tensor({3, 50});
    for (const auto& backend :
         {best_backend(), make_aten_backend(at::kCPU), make_host_gpu_backend(64)}) {
        for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
            CAPTURE(backend->name(), type);
            CHECK(mismatch(backend->compile_sparse({300, entries}, type)(
                               x.to(backend->device(), type).narrow(1, 5, 40)),
                           x.narrow(1, 5, 40).mm(dense.t())) < (type == at::kFloat ? 1e-6 : 1e-14));
        }
    }
}

} // namespace iganet::test::patches_test
