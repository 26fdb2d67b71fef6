#include "iganet/solve/continuation.h"
#include "support/manufactured.h"
#include "support/shell.h"

namespace iganet::test::newton_test {

TEST_CASE("newton: a case past the fold of Bratu's problem fails alone") {
    const Config config =
        read_config(parse_config(R"json({"parameters": {"c": [1, 5]}, "geometry": {"box": [[0, 1]]},
        "space": {"degree": 4, "elements": 24}, "pde": {"fields": {"u": "scalar"}, "equations": ["-lap(u) = c*exp(u)"]},
        "boundary": [{"sides": "all", "dirichlet": 0}], "quantities": {"top": {"value": "u", "at": [0.5]}}})json"));
    // u(1/2) = 2 log cosh(theta/4), for c = theta^2 / (2 cosh^2(theta/4)).
    const auto load = [](double theta) { return 0.5 * std::pow(theta / std::cosh(theta / 4), 2); };
    const CaseTable cases{3, 1, {load(1.5), 4, load(4.5)}};
    const Solver solver =
        make_solver(make_system(Discretisation(config.problem, best_backend()), true), cases);
    const Batch batch = solver.discretisation().batch(cases);
    const SolveResult answers = solver.solve(batch, solver.initial_guess(batch), 1e-10);
    const std::vector<double> tops = to_vector(compile_quantity(
        solver.discretisation(), config.problem.quantities[0])(batch, answers.coefficients));
    CHECK_THAT(tops[0], WithinRel(2 * std::log(std::cosh(1.5 / 4)), 2e-10));
    CHECK_THAT(tops[2], WithinRel(2 * std::log(std::cosh(4.5 / 4)), 2e-8));
    CHECK(to_vector(answers.error_estimate.isnan()) == std::vector<double>{0, 1, 0});
}

TEST_CASE("newton: a failed case has no values, and stays out of the statistics") {
    Shell shell;
    shell.write("p.json", R"json({"parameters": {"c": [3, 4]}, "geometry": {"box": [[0, 1]]},
        "pde": {"fields": {"u": "scalar"}, "equations": ["-lap(u) = c*exp(u)"]},
        "boundary": [{"sides": "all", "dirichlet": 0}], "quantities": {"top": {"max": "u"}}})json");
    shell.write("at.csv", "x\n0.5\n");
    CHECK(shell.run(
              "iganet-solve --config p.json --sample 8 --points at.csv --output a.h5 --verbose") ==
          1);
    CHECK_THAT(shell.printed,
               ContainsSubstring("by a homotopy") && !ContainsSubstring("up to 0 steps"));
    const at::Tensor past_fold = shell.dataset("a.h5", "parameters/c") > 3.5138;
    REQUIRE(any_of(past_fold));
    CHECK(shell.dataset("a.h5", "quantities/top").isnan().equal(past_fold));
    CHECK(shell.dataset("a.h5", "points/u").flatten().isnan().equal(past_fold));
    // At c = 3 the top is 0.640, and it rises from there.
    CHECK(shell.dataset("a.h5", "statistics/top/min").item<double>() > 0.64);
}

TEST_CASE("newton: a slender beam bends far, as the elastica does") {
    // The load is 2 EI / L^2, for which the elastica's tip falls by 0.4935 L and draws in by 0.1606
    // L.
    const State rows = solve_config(
        R"json({"geometry": {"box": [[0, 1], [0, 0.05]]}, "space": {"elements": [12, 1]},
        "pde": {"type": "hyperelasticity", "young": 1e6, "poisson_ratio": 0},
        "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "neumann": [0, "-2*1e6*0.05^2/12"]}],
        "quantities": {"fall": {"value": "-u[1]", "at": [1, 0.025]}, "pull": {"value": "-u[0]", "at": [1, 0.025]}}})json");
    CHECK_THAT(number_in(rows, "quantities/fall"), WithinRel(0.4935, 6e-3));
    CHECK_THAT(number_in(rows, "quantities/pull"), WithinRel(0.1606, 6e-3));
}

TEST_CASE("newton: a strip of 1:300 bends as the elastica does") {
    const State rows = solve_config(
        R"json({"geometry": {"box": [[0, 1], [0, "1/300"]]}, "space": {"elements": [24, 1]},
        "pde": {"type": "hyperelasticity", "young": 1e6, "poisson_ratio": 0},
        "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "neumann": [0, "-2*1e6/300^2/12"]}],
        "quantities": {"fall": {"value": "-u[1]", "at": [1, "1/600"]}}})json");
    CHECK_THAT(number_in(rows, "quantities/fall"), WithinRel(0.4935, 3e-3));
}

TEST_CASE("newton: a column past Euler's load buckles, or is said to be unstable") {
    Shell shell;
    shell.write("p.json", R"json({"parameters": {"load": [0, 2], "side": [0, 0.1]},
        "geometry": {"box": [[0, 20], [0, 1]]}, "space": {"elements": [16, 1]},
        "pde": {"type": "hyperelasticity", "young": 12, "poisson_ratio": 0},
        "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "neumann": "load*pi^2/1600*[-1, side]"}],
        "quantities": {"sway": {"value": "u[1]/20", "at": [20, 0.5]}}})json");
    const auto sway = [&](const std::string& cases) {
        REQUIRE(shell.run("iganet-solve --config p.json --output a.h5 " + cases) == 0);
        return shell.dataset("a.h5", "quantities/sway").item<double>();
    };
    CHECK(std::abs(sway("--param load=0.95 --param side=0")) < 1e-9);
    CHECK_THAT(shell.printed, !ContainsSubstring("unstable"));
    CHECK(std::abs(sway("--param load=1.05 --param side=0")) < 1e-9);
    CHECK_THAT(shell.printed, ContainsSubstring("unstable"));
    // The elastica whose tip has turned by 100 degrees.
    CHECK_THAT(sway("--param load=1.518 --param side=0.002"), WithinRel(0.792, 0.01));
    CHECK_THAT(shell.printed, !ContainsSubstring("unstable"));
}

TEST_CASE("newton: the p-Laplacian converges from a start where its Jacobian nearly vanishes") {
    const State rows =
        solve_config(R"json({"geometry": {"box": [[0, 1]]}, "space": {"elements": 32},
        "pde": {"fields": {"u": "scalar"}, "equations": ["-div((1e-8 + dx(u)^2)*grad(u)) = 1"]},
        "boundary": [{"sides": "west", "dirichlet": 0}], "exact": {"u": "0.75*(1 - (1 - x)^(4/3))"}})json");
    CHECK(number_in(rows, "true_error") < 3e-5);
}

TEST_CASE("newton: the estimate of a poor start is its distance to the solution") {
    const Config config = read_config(parse_config(
        with_elements(on_bent_box(2, manufactured("-lap(#) + 5*#^3", "sin(3*x)*y")), 6)));
    const Solver solver =
        make_solver(make_system(Discretisation(config.problem, best_backend()), true), {1});
    const Batch batch = solver.discretisation().batch(CaseTable{1});
    const at::Tensor solution =
        solver.solve(batch, solver.initial_guess(batch), 1e-11).coefficients;
    const at::Tensor start = solution + GENERATE(1e-5, 3.0) * (solution - solver.lift()(batch));
    const SolveResult answers = solver.solve(batch, start, HUGE_VAL);
    CHECK(answers.coefficients.equal(start));
    CHECK(mismatch(answers.error_estimate, solver.norm().ratio(batch, start - solution, solution)) <
          1e-3);
}

TEST_CASE("newton: a body that only radiation cools finds its temperature") {
    const double power = GENERATE(1e-2, 1e4, 1e8);
    const State rows =
        solve_config(fmt::format(R"json({{"define": {{"q": {}}}, "geometry": {{"box": [[0, 0.1]]}},
        "pde": {{"fields": {{"T": "scalar"}}, "equations": ["-div(15*grad(T)) = q"]}},
        "boundary": [{{"sides": "east", "neumann": "5.67e-8*(3^4 - T^4)"}}],
        "exact": {{"T": "(3^4 + q*0.1/5.67e-8)^0.25 + q*(0.01 - x^2)/30"}}}})json",
                                 power));
    CHECK(number_in(rows, "true_error") < 1e-7);
}

TEST_CASE("newton: pseudo-time leaves a start at which the Jacobian is singular") {
    const Config config = read_config(parse_config(R"json({"geometry": {"box": [[0, 1]]},
        "pde": {"fields": {"u": "scalar"}, "equations": ["-lap(u) + u^3 = 8"]}})json"));
    const Solver solver =
        make_solver(make_system(Discretisation(config.problem, best_backend()), true), {1});
    const Batch batch = solver.discretisation().batch(CaseTable{1});
    const Attempt& way = solver.strategy().back();
    const Iteration iteration{&solver, solver.krylov().with(way.preconditioner),
                              way.max_krylov_steps, &way.known, true};
    Newton newton(iteration, batch);
    const at::Tensor zero = solver.lift()(batch);
    const at::Tensor steps = at::zeros({1}, zero.options().dtype(at::kLong));
    const SolveResult found = by_pseudo_time(newton,
                                             {zero, at::zeros({1}, zero.options()), steps,
                                              reasons_like(zero, StopReason::not_finite), steps},
                                             steps == 0, zero);
    CHECK(all_of(is_solved(found)));
    CHECK(mismatch(found.coefficients, zero + 2) < 1e-3);
}

TEST_CASE("newton: the heated cavity has the Nusselt number of de Vahl Davis") {
    const State rows = solve_config(R"json({"define": {"Ra": 1e5, "Pr": 0.71},
        "geometry": {"box": [[0, 1], [0, 1]]}, "space": {"degree": 3, "elements": 10},
        "pde": {"fields": {"u": "vector", "p": "scalar", "T": "scalar"}, "equations":
            ["grad(u)*u + grad(p) = Pr*(lap(u) + [0, Ra*T])", "div(u) = 0", "dot(u, grad(T)) = lap(T)"]},
        "boundary": [{"sides": "all", "field": "u", "dirichlet": 0},
                     {"sides": ["west", "east"], "field": "T", "dirichlet": "0.5 - x"}],
        "quantities": {"Nu": {"integral": "u[0]*T - dx(T)"}}})json");
    CHECK_THAT(number_in(rows, "quantities/Nu"), WithinRel(4.52, 0.01));
}

} // namespace iganet::test::newton_test
