#include "iganet/check/case_checker.h"
#include "support/patchwork.h"
#include "support/shell.h"

namespace iganet::test::conditioning_test {
namespace {

/// A square whose material may jump at the quarters, with the diffusion `k`.
std::string quartered(const std::string& k, const std::string& parameters, bool in_patches) {
    return config_on(in_patches ? cut_box({4, 4}) : creased_box({4, 4}),
                     fmt::format(R"json("parameters": {}, "space": {{"degree": 2, "elements": {}}},
        "pde": {{"type": "poisson", "diffusion": "{}", "source": "1 + x"}},
        "boundary": [{{"where": "x < 1e-9", "dirichlet": 1}}, {{"where": "x > 1 - 1e-9", "dirichlet": 0}}])json",
                                 parameters, in_patches ? 2 : 8, k));
}

/// Clamped in the west, pulled along and lightly bent.
std::string cantilever(const std::string& box, const std::string& elements,
                       const std::string& material, const std::string& parameters,
                       const std::string& load) {
    return fmt::format(R"json({{"parameters": {}, "geometry": {{"box": {}}},
        "space": {{"degree": 3, "elements": {}}}, "pde": {{"type": "elasticity", {}}},
        "boundary": [{{"sides": "west", "dirichlet": 0}}, {{"sides": "east", "neumann": {}}}],
        "quantities": {{"tip": {{"max": "u[1]"}}}}}})json",
                       parameters, box, elements, material, load);
}

std::string strip() {
    return cantilever(R"([[0, 1], [0, "h"]])", "[16, 2]",
                      R"("plane": "stress", "young": 2e11, "poisson_ratio": 0.3)",
                      R"({"h": {"range": [0.001, 0.1], "scale": "log"}})", R"([2e8, "5e7*h^2"])");
}

constexpr const char* contrasts = R"({"K": {"range": [1, 1e10], "scale": "log"}})";

/// A family with one parameter.
std::string ill_conditioned(int kind, Random& random) {
    const std::string island =
        fmt::format("abs(x - {}) < 0.125 && abs(y - {}) < 0.25",
                    0.125 + 0.25 * random.integer(1, 2), 0.25 * random.integer(1, 3));
    switch (kind) {
    case 0: return strip();
    case 1:
        return cantilever(R"([[0, 1], [0, "h"], [0, 0.2]])", "[6, 1, 2]",
                          R"("young": 1, "poisson_ratio": 0.3)",
                          R"({"h": {"range": [0.001, 0.1], "scale": "log"}})", R"([1, "h^2", 0])");
    case 2:
        return cantilever("[[0, 2], [0, 1]]", "6", R"("young": 1, "poisson_ratio": "0.5 - d")",
                          R"({"d": {"range": [1e-4, 0.1], "scale": "log"}})", "[1, 0.01]");
    case 3:
        return cantilever(
            "[[0, 1], [0, 1]]", "8",
            fmt::format(R"json("young": "if({}, K, 1)", "poisson_ratio": 0.3)json", island),
            R"({"K": {"range": [1, 1e8], "scale": "log"}})", "[1, 0.1]");
    case 4: return quartered(fmt::format("if({}, K, 1)", island), contrasts, false);
    case 5: return quartered(fmt::format("if({}, K, 1)", island), contrasts, true);
    default: return quartered(fmt::format("if({}, 1/K, 1)", island), contrasts, false);
    }
}

Solver solver_of(const std::string& json, const std::string& type, const CaseTable& cases) {
    Json config = Json::parse(json);
    config["solver"]["type"] = type;
    const Discretisation discretisation(read_config(parse_config(config.dump())).problem,
                                        best_backend());
    return make_solver(
        make_system(discretisation, CaseChecker(discretisation).check(cases).may_be_indefinite),
        cases, workload::Solves{cases, 100});
}

} // namespace

TEST_CASE("conditioning: an estimate is never under half the distance to a direct solve") {
    const int kind = GENERATE(range(0, 7));
    const std::string type = GENERATE("auto", "iterative");
    Random random(kind);
    const std::string json = ill_conditioned(kind, random);
    const Parameter range = read_config(parse_config(json)).problem.parameters.front();
    CaseTable cases{4, 1, {range.low, range.high}};
    for (const double share : random.reals(2, 0, 1)) {
        cases.values.push_back(range.low * std::pow(range.high / range.low, share));
    }
    CAPTURE(kind, type, cases.values);
    const Solver direct = solver_of(json, "direct", cases);
    const Batch batch = direct.discretisation().batch(cases);
    const at::Tensor start = direct.initial_guess(batch);
    const SolveResult reference = direct.solve(batch, start, 1e-12);
    REQUIRE(all_of(reference.error_estimate < 1e-3));

    const Solver solver = solver_of(json, type, cases);
    const auto check = [&](const at::Tensor& from, double tolerance) {
        const SolveResult found = solver.solve(batch, from, tolerance);
        const at::Tensor error =
            solver.norm()
                .ratio(batch, found.coefficients - reference.coefficients, found.coefficients)
                .minimum(solver.norm().ratio(batch, found.coefficients - reference.coefficients,
                                             reference.coefficients));
        CAPTURE(tolerance, to_vector(error), to_vector(found.error_estimate),
                to_vector(reference.error_estimate));
        // Rounding in the residual is all that the reference itself is off by.
        CHECK(!any_of(found.error_estimate < 0.5 * error - 10 * reference.error_estimate - 1e-12));
        CHECK(found.error_estimate.isfinite().sum().item<int>() >= (type == "auto" ? 4 : 2));
    };
    for (const double tolerance : {1e-2, 1e-4, 1e-7}) {
        check(start, tolerance);
    }
    // As a network might answer: with the solution of another case, and a little too small.
    check(reference.coefficients.roll(1, 0), HUGE_VAL);
    check(reference.coefficients.lerp(start, 1e-3), HUGE_VAL);
}

TEST_CASE("conditioning: a pulled strip also bends, as beam theory says") {
    Shell shell;
    shell.write("strip.json", strip());
    const std::string type = GENERATE("auto", "iterative", "direct");
    REQUIRE(shell.run("iganet-solve --config strip.json --param h=0.003 --tolerance 1e-4 --output "
                      "a.h5 --set solver.type=" +
                      type) == 0);
    // F L^3 / (3 E I), for F = 5e7 h^3.
    CHECK_THAT(shell.dataset("a.h5", "quantities/tip").item<double>(), WithinRel(1e-3, 3e-3));
}

TEST_CASE("conditioning: a slender beam with a rigid half has the deflection of beam theory") {
    const State rows =
        solve_config(fmt::format(R"json({{"geometry": {{"patches": [{{"box": [[0, 50], [0, 1]]}},
        {{"box": [[50, 100], [0, 1]]}}]}}, "space": {{"elements": [16, 2]}},
        "pde": {{"type": "elasticity", "young": "if(x > 50, {}, 1)", "poisson_ratio": 0}},
        "boundary": [{{"sides": "0:u0", "dirichlet": 0}}, {{"sides": "1:u1", "neumann": [0, 1]}}],
        "quantities": {{"tip": {{"max": "u[1]"}}}}}})json",
                                 GENERATE(1e5, 1e7)));
    // 4 (L^3 - (L/2)^3).
    CHECK_THAT(number_in(rows, "quantities/tip"), WithinRel(3.5e6, 1e-3));
}

TEST_CASE("conditioning: a tolerance that the precision cannot give is a failure") {
    Shell shell;
    shell.write("strip.json", strip());
    CHECK(shell.run("iganet-solve --config strip.json --param h=0.001 --tolerance 1e-14") == 1);
    CHECK_THAT(shell.printed, ContainsSubstring("double precision"));
}

TEST_CASE("conditioning: a network's estimate sees the level of a conducting island") {
    Shell shell;
    shell.write("island.json", quartered("if(abs(x - 0.5) < 0.25 && abs(y - 0.5) < 0.25, K, 1)",
                                         R"({"K": {"range": [100, 1e8], "scale": "log"}})", false));
    REQUIRE(
        shell.run("iganet-train --config island.json --steps 20 --set training.validation_cases=4 "
                  "--set training.strategy=fresh && "
                  "iganet-infer runs/island --param K=4e7 --grid 65 --output network.h5 && "
                  "iganet-solve --config island.json --param K=4e7 --grid 65 --output exact.h5 "
                  "--tolerance 1e-6 --set solver.type=direct") == 0);
    const at::Tensor exact = shell.dataset("exact.h5", "grid/u");
    const at::Tensor error = (shell.dataset("network.h5", "grid/u") - exact).norm() / exact.norm();
    CHECK_THAT(shell.dataset("network.h5", "error_estimate").item<double>(),
               WithinRel(error.item<double>(), 0.2));
}

} // namespace iganet::test::conditioning_test
