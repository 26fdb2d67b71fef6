#include <numbers>

#include "iganet/check/case_checker.h"
#include "support/support.h"

namespace iganet::test::solver_test {
namespace {

constexpr double pi = std::numbers::pi;

constexpr std::string_view ring =
    R"json({"degree": [1, 2], "knots": [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1]],
    "points": [[1, 0], [2, 0], [1, 1], [2, 2], [0, 1], [0, 2]], "weights": [1, 1, "sqrt(0.5)", "sqrt(0.5)", 1, 1]})json";

constexpr std::string_view mirrored_ring =
    R"json({"degree": [1, 2], "knots": [[-4, -4, 9, 9], [2, 2, 2, 2.5, 2.5, 2.5]],
    "points": [[0, 1], [0, 2], [1, 1], [2, 2], [1, 0], [2, 0]], "weights": [1, 1, "sqrt(0.5)", "sqrt(0.5)", 1, 1]})json";

constexpr std::string_view thick_ring =
    R"json({"degree": [1, 2, 1], "knots": [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1], [0, 0, 1, 1]],
    "points": [[1, 0, 0], [2, 0, 0], [1, 1, 0], [2, 2, 0], [0, 1, 0], [0, 2, 0],
               [1, 0, 1], [2, 0, 1.2], [1, 1, 1], [2, 2, 1.3], [0, 1, 1], [0, 2, 1]],
    "weights": [1, 1, "sqrt(0.5)", "sqrt(0.5)", 1, 1, 1, 1, "sqrt(0.5)", "sqrt(0.5)", 1, 1]})json";

/// A harmonic solution, with a condition of each kind.
std::string harmonic(std::string_view geometry, int degree, int elements) {
    return fmt::format(R"json({{"geometry": {}, "space": {{"degree": {}, "elements": {}}},
        "define": {{"s": "exp(x)*sin(y)", "flux": "exp(x)*(sin(y)*nx + cos(y)*ny)"}},
        "pde": {{"type": "poisson"}}, "exact": {{"u": "s"}},
        "boundary": [{{"sides": ["v0", "v1"], "dirichlet": "s"}}, {{"sides": ["u0"], "neumann": "flux"}},
                     {{"sides": ["u1"], "robin": {{"alpha": 3, "value": "flux + 3*s"}}}}]}})json",
                       geometry, degree, elements);
}

} // namespace

TEST_CASE("solver: the L2 order on curved NURBS domains is the degree plus one") {
    const int degree = GENERATE(2, 3, 4);
    const auto [geometry, elements] =
        GENERATE(table<std::string_view, int>({{ring, 16}, {thick_ring, 20}}));
    const auto error = [&](int n) {
        std::string json = harmonic(geometry, degree, n);
        if (geometry == thick_ring) {
            json.insert(json.find("\"v1\""), R"("w0", "w1", )");
        }
        return number_in(solve_config(json), "true_error");
    };
    CAPTURE(degree, elements);
    CHECK_THAT(std::log2(error(elements) / error(2 * elements)), WithinAbs(degree + 1, 0.35));
}

TEST_CASE("solver: a mirrored patch with other knots gives the same solution") {
    const State upright = solve_config(harmonic(ring, 3, 8), 5);
    const State mirrored = solve_config(harmonic(mirrored_ring, 3, 8), 5);
    CHECK(number_in(mirrored, "true_error") < 5e-4);
    for (const char* name : {"grid/x", "grid/u"}) {
        CHECK(mismatch(mirrored.at(name).reshape({5, 5, -1}).flip(0),
                       upright.at(name).reshape({5, 5, -1})) < 1e-10);
    }
}

TEST_CASE("solver: flux on a slanted side uses the true normal") {
    const State rows =
        solve_config(R"json({"geometry": {"box": [[0, 1], [0, 1]], "map": ["x + 2*y", "y - x/3"]},
        "space": {"degree": 1, "elements": 3}, "pde": {"type": "poisson", "diffusion": [[2, 1], [1, 3]]},
        "exact": {"u": "x - 4*y"},
        "boundary": [{"sides": "west", "dirichlet": "x - 4*y"},
                     {"sides": ["east", "south", "north"], "neumann": "-2*nx - 11*ny"}]})json");
    CHECK(number_in(rows, "true_error") < 1e-10);
}

TEST_CASE("solver: closed forms in one dimension") {
    const auto [pde, exact] = GENERATE(table<std::string, std::string>({
        {R"("source": 2)", "x*(2 - x)"},
        {R"("velocity": 20)", "(exp(20*x) - 1)/(exp(20) - 1)"},
        {R"("reaction": 100)", "sinh(10*x)/sinh(10)"},
        {R"("reaction": -400)", "sin(20*x)/sin(20)"},
        {R"json("diffusion": "if(x < 0.5, 1, 1000)")json", "if(x < 0.5, 1000*x, 499.5 + x)/500.5"},
    }));
    CAPTURE(pde);
    const State rows = solve_config(fmt::format(R"({{
        "geometry": {{"degree": 1, "knots": [0, 0, 0.5, 1, 1], "points": [0, 0.5, 1]}},
        "space": {{"degree": 4, "elements": 64}}, "pde": {{"type": "poisson", {}}},
        "boundary": [{{"sides": "all", "dirichlet": "x"}}], "exact": {{"u": "{}"}}}})",
                                                pde, exact));
    CHECK(number_in(rows, "true_error") < 1e-6);
}

TEST_CASE("solver: quantities match closed forms") {
    // The solution is log(r).
    const State rows =
        solve_config(fmt::format(R"json({{"parameters": {{"at": 1.2}}, "geometry": {},
        "space": {{"degree": 4, "elements": 16}}, "pde": {{"type": "poisson"}},
        "boundary": [{{"where": "x^2 + y^2 < 1.001", "dirichlet": 0}}, {{"where": "x*nx + y*ny > 1", "neumann": 0.5}}],
        "quantities": {{"area": {{"integral": 1}}, "arc": {{"integral": 1, "sides": ["u1"]}},
            "energy": {{"integral": "dot(grad(u), grad(u))"}}, "inflow": {{"integral": "dx(u)*nx + dy(u)*ny", "sides": ["u0"]}},
            "peak": {{"max": "u*(0.5 - u) - (x - 2*y)^2"}}, "least": {{"min": "u + x", "sides": ["u1"]}},
            "probe": {{"value": "u", "at": ["at", 0.7]}}, "curvature": {{"value": "dx(dx(u))", "at": [1.5, 0]}},
            "outside": {{"value": "u", "at": [0.5, 0.5]}}}}}})json",
                                 GENERATE(ring, mirrored_ring)));
    for (const auto& [name, expected] :
         std::map<std::string, double>{{"area", 0.75 * pi},
                                       {"arc", pi},
                                       {"energy", pi / 2 * std::numbers::ln2},
                                       {"inflow", -pi / 2},
                                       {"peak", 0.0625},
                                       {"least", std::numbers::ln2},
                                       {"probe", std::log(std::hypot(1.2, 0.7))}}) {
        CAPTURE(name);
        CHECK_THAT(number_in(rows, "quantities/" + name), WithinAbs(expected, 9e-7));
    }
    CHECK_THAT(number_in(rows, "quantities/curvature"), WithinAbs(-1 / 2.25, 3e-6));
    CHECK(std::isnan(number_in(rows, "quantities/outside")));
}

TEST_CASE("solver: the estimate is within a factor 2 of the error, for easy and hard problems") {
    const auto [geometry, pde] = GENERATE(table<std::string_view, std::string>({
        {ring, R"("diffusion": "a")"},
        {ring, R"json("diffusion": "if((x - 1)^2 + (y - 1)^2 < 0.1*a, 1000, 1)")json"},
        {ring, R"json("diffusion": "exp(4*a*sin(3*x*y))")json"},
        {ring, R"("velocity": ["40*a*y", "-40*x"])"},
        {ring, R"("reaction": "-60*a")"},
        {R"json({"box": [[0, 1], [0, 1]], "map": ["x + 8*a*y^2", "y"]})json", R"("reaction": 1)"},
        {R"json({"box": [[0, 1], [0, 4]], "map": ["a*x*cos(y)", "x*sin(y)"]})json",
         R"("reaction": 0)"},
    }));
    CAPTURE(geometry, pde);
    const Config config =
        read_config(parse_config(fmt::format(R"({{"parameters": {{"a": [0.5, 2]}}, "geometry": {},
        "pde": {{"type": "poisson", "source": "1 + x", {}}}, "boundary": [{{"sides": ["u1", "v0"], "dirichlet": "y"}}]}})",
                                             geometry, pde)));
    const Discretisation discretisation(config.problem, best_backend());
    const CaseTable cases = screening_cases(config.problem.parameters, 6);
    const Solver solver = make_solver(
        make_system(discretisation, CaseChecker(discretisation).check(cases).may_be_indefinite),
        cases);
    const Batch batch = discretisation.batch(cases);
    const at::Tensor lifted = solver.lift()(batch);
    const at::Tensor solution = solver.solve(batch, lifted, 1e-11).coefficients;
    const at::Tensor noise = at::zeros_like(solution);
    const Selection free = free_coefficients(discretisation);
    free.put(noise, Random(1).tensor({cases.cases, free.size()}).to(noise.device()));
    const at::Tensor smooth = solution - lifted;
    for (const at::Tensor& error :
         {1e-3 * noise, 1e-3 * smooth, 1e-3 * (noise + smooth),
          solver.krylov().correction(batch, lifted, 3) - smooth + 1e-5 * noise}) {
        for (const double tolerance : {HUGE_VAL, 1e-7}) {
            const SolveResult answers = solver.solve(batch, solution + error, tolerance);
            const at::Tensor actual =
                solver.norm().ratio(batch, answers.coefficients - solution, solution);
            CHECK(answers.error_estimate.max().item<double>() <= tolerance);
            // The reference itself is good to 1e-11.
            const at::Tensor ratio = (answers.error_estimate + 1e-10) / (actual + 1e-10);
            CHECK(ratio.min().item<double>() > 0.5);
            CHECK(ratio.max().item<double>() < 2);
        }
    }
}

TEST_CASE("solver: iterations do not grow with the mesh") {
    const double coarse = number_in(solve_config(harmonic(ring, 3, 8)), "iterations");
    CHECK(number_in(solve_config(harmonic(ring, 3, 96)), "iterations") <= coarse + 3);
    CHECK(coarse < 20);
}

TEST_CASE("solver: a solution that is zero is reached from a start that is not") {
    const Config config = read_config(parse_config(
        fmt::format(R"({{"geometry": {}, "pde": {{"type": "poisson", "reaction": "x"}}}})", ring)));
    const Discretisation discretisation(config.problem, best_backend());
    const CaseTable cases = screening_cases({}, 1);
    const SolveResult answers =
        make_solver(make_system(discretisation, false), cases)
            .solve(discretisation.batch(cases),
                   at::ones({1, discretisation.space().size()}, discretisation.options()), 1e-8);
    CHECK(answers.coefficients.abs().max().item<double>() == 0);
    CHECK(answers.error_estimate.item<double>() == 0);
}

} // namespace iganet::test::solver_test
