#include "iganet/check/case_checker.h"
#include "iganet/precond/direct_lu.h"
#include "iganet/precond/fast_diagonalisation.h"
#include "support/manufactured.h"
#include "support/patchwork.h"
#include "support/shell.h"

namespace iganet::test::multipatch_test {
namespace {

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
    const SolveResult direct =
        solver.with({{std::make_shared<const DirectLU>(solver.parts().lu), 30}})
            .solve(batch, solver.initial_guess(batch), 1e-9);
    CHECK(direct.error_estimate.item<double>() < 1e-9);
    CHECK(direct.iterations.item<int>() <= 2);
}

TEST_CASE("patches: thousands of them take few steps, and give the closed form") {
    const std::vector<int> cuts = GENERATE(std::vector{48, 48}, std::vector{12, 12, 12});
    const State rows = solve_config(config_on(
        bent(cut_box(cuts), count(cuts)),
        R"json("space": {"degree": 2, "elements": 1}, "solver": {"type": "iterative"}, "define": {"w": "exp(x)*sin(y)"},
        "pde": {"type": "poisson"}, "boundary": [{"sides": "all", "dirichlet": "w"}], "exact": {"u": "w"})json"));
    CHECK(number_in(rows, "true_error") < 2e-5);
    CHECK(number_in(rows, "iterations") < 60);
}

TEST_CASE("patches: two levels solve a bending bracket in as few steps on a finer mesh") {
    const Problem problem =
        load_config(shipped("bracket"), {fmt::format("space.elements={}", GENERATE(6, 12))})
            .problem;
    const CaseTable middle = screening_cases(problem.parameters, 1);
    const Solver solver =
        make_solver(make_system(Discretisation(problem, best_backend()), false), middle);
    const Batch batch = solver.discretisation().batch(middle);
    const SolveResult found = solver.with({{solver.parts().two_level, 100}})
                                  .solve(batch, solver.initial_guess(batch), 1e-8);
    CHECK(found.error_estimate.item<double>() < 1e-8);
    CHECK(found.iterations.item<int>() <= 30);
}

} // namespace iganet::test::multipatch_test
