#include "iganet/precond/direct_lu.h"
#include "iganet/solve/strategy.h"
#include "support/manufactured.h"
#include "support/shell.h"

namespace iganet::test::flow_test {
namespace {

/// The velocity is w, and the pressure P. The east side is open.
std::string open_flow(const std::string& pde, const std::string& stress,
                      const std::string& inertia) {
    return fmt::format(
        R"json("define": {{"w": ["sin(2*x)*cos(2*y) + 1", "-cos(2*x)*sin(2*y)"], "P": "exp(x)*cos(2*y)",
            "nu": "0.3 + 0.1*x", "S": "nu*({1}) - P*I", "f": "{2} - div(nu*2*sym(grad(w)) - P*I)"}},
        "pde": {{{0}, "viscosity": "nu", "force": "f"}}, "exact": {{"u": "w", "p": "P"}},
        "boundary": [{{"sides": ["u0", "v0", "v1"], "dirichlet": "w"}}, {{"sides": "u1", "neumann": "S*[nx, ny]"}}])json",
        pde, stress, inertia);
}

} // namespace

TEST_CASE("flow: velocity and pressure converge at the order of the pressure") {
    const std::string vortices = R"json({"geometry": {"box": [[0, "2*pi"], [0, "2*pi"]]},
        "space": {"degree": 2, "elements": "N"}, "time": {"end": 1, "elements": 4},
        "define": {"w": "exp(-0.2*t)*[sin(x)*cos(y), -cos(x)*sin(y)]"},
        "pde": {"fields": {"u": "vector", "p": "scalar"}, "equations": ["dt(u) + grad(u)*u - 0.1*lap(u) + grad(p) = 0", "div(u) = 0"]},
        "boundary": [{"sides": "all", "periodic": true}], "initial": {"u": "w"},
        "exact": {"u": "w", "p": "exp(-0.4*t)*(cos(2*x) + cos(2*y))/4"}})json";
    const auto [elements, json] = GENERATE_COPY(table<int, std::string>({
        {6, on_bent_box(2, open_flow(R"("type": "stokes")", "grad(w)", ""))},
        {6, on_bent_box(2, open_flow(R"("type": "navier_stokes", "traction": "stress")",
                                     "2*sym(grad(w))", "grad(w)*w"))},
        {3,
         R"json({"geometry": {"box": [[0, 1], [0, 1], [0, 1]]}, "space": {"degree": 2, "elements": "N"},
            "define": {"w": ["sin(y + z)", "cos(x*z)", "exp(x - y)"], "P": "10*sin(2*(x + y + z) - 3)"},
            "pde": {"type": "stokes", "force": "grad(P) - lap(w)"},
            "boundary": [{"sides": "all", "dirichlet": "w"}], "exact": {"u": "w", "p": "P"}})json"},
        {8, vortices},
    }));
    CAPTURE(json);
    CHECK_THAT(order_of_convergence(json, elements), WithinAbs(3.3, 0.6));
}

TEST_CASE("flow: the steps do not depend on the unit of length") {
    const auto steps = [](double size) {
        return number_in(
            solve_config(fmt::format(R"json({{"geometry": {{"box": [[0, {0}], [0, {0}]]}},
            "space": {{"elements": 6}}, "pde": {{"type": "stokes"}},
            "boundary": [{{"sides": ["u0", "u1", "v0"], "dirichlet": 0}},
                         {{"sides": "v1", "dirichlet": ["sin(pi*x/{0})^2", 0]}}]}})json",
                                     size)),
            "iterations");
    };
    CHECK_THAT(steps(GENERATE(1e-4, 1e3)), WithinAbs(steps(1), 1e-10));
}

TEST_CASE("flow: a channel has Poiseuille's profile and pressure, in SI units") {
    CHECK(number_in(solve_config(load_config(shipped("stokes"))), "true_error") < 1e-10);
}

TEST_CASE("flow: the cavity has the centre lines of Ghia, Ghia and Shin") {
    // J. Comput. Phys. 48 (1982), tables I and II: u on x = 0.5 and v on y = 0.5.
    const std::vector<double> ys = {0.0547, 0.1016, 0.1719, 0.2813, 0.4531,
                                    0.5,    0.6172, 0.7344, 0.8516, 0.9531};
    const std::vector<double> xs = {0.0625, 0.0938, 0.1563, 0.2344, 0.5, 0.8047, 0.8594, 0.9453};
    const auto [reynolds, us, vs] = GENERATE(table<int, std::vector<double>, std::vector<double>>({
        {100,
         {-0.03717, -0.06434, -0.10150, -0.15662, -0.21090, -0.20581, -0.13641, 0.00332, 0.23151,
          0.68717},
         {0.09233, 0.12317, 0.16077, 0.17527, 0.05454, -0.24533, -0.22445, -0.10313}},
        {400,
         {-0.08186, -0.14612, -0.24299, -0.32726, -0.17119, -0.11477, 0.02135, 0.16256, 0.29093,
          0.55892},
         {0.18360, 0.22965, 0.28124, 0.30174, 0.05186, -0.38598, -0.44993, -0.22847}},
    }));
    std::string table = "x,y\n";
    for (const double y : ys) {
        table += fmt::format("0.5,{}\n", y);
    }
    for (const double x : xs) {
        table += fmt::format("{},0.5\n", x);
    }
    Shell shell;
    shell.write("lines.csv", table);
    REQUIRE(shell.run(fmt::format("iganet-solve --config '{}' --param Re={} --points lines.csv "
                                  "--output a.h5",
                                  shipped("cavity"), reynolds)) == 0);
    const at::Tensor u = shell.dataset("a.h5", "points/u")[0];
    for (int i = 0; i < count(ys); ++i) {
        CHECK_THAT(u[i][0].item<double>(), WithinAbs(us[i], 0.02));
    }
    for (int i = 0; i < count(xs); ++i) {
        CHECK_THAT(u[count(ys) + i][1].item<double>(), WithinAbs(vs[i], 0.02));
    }
}

TEST_CASE("flow: the direct solver inverts the Jacobian, whatever the constraints") {
    const std::string name = GENERATE("cavity", "burgers", "wave", "plate_bending", "duffing");
    CAPTURE(name);
    const Problem problem = load_config(shipped(name), {"space.elements=7"}).problem;
    const CaseTable cases = screening_cases(problem.parameters, 2);
    const Solver solver =
        make_solver(make_system(Discretisation(problem, best_backend()), true), cases);
    const Batch batch = solver.discretisation().batch(cases);
    const Linearisation jacobian = solver.system().linearise(batch, solver.initial_guess(batch));
    const LinearMap rough = solver.krylov().preconditioner->set_up(jacobian);
    const at::Tensor x =
        rough(Random(1).tensor(jacobian.residual.sizes()).to(jacobian.residual.options()));
    const DirectLU direct(solver.parts().lu);
    const at::Tensor found = direct.set_up(jacobian)(solver.system().op().apply(jacobian, x));
    solver.lift().linear_constraints().remove_mean_pressure(batch, x);
    solver.lift().linear_constraints().remove_mean_pressure(batch, found);
    CHECK(mismatch(found, x) < 1e-10);
}

TEST_CASE("flow: references cut the steps of a family with strong flow, and only there") {
    const auto [speed, helps] = GENERATE(table<int, bool>({{300, true}, {1, false}}));
    const Config config =
        read_config(parse_config(fmt::format(R"json({{"parameters": {{"v": [{}, {}]}},
        "geometry": {{"box": [[-1, 1], [-1, 1]]}}, "space": {{"degree": 2, "elements": 20}},
        "pde": {{"type": "poisson", "velocity": ["v*y", "-v*x"], "source": "exp(x)"}},
        "boundary": [{{"sides": "all", "dirichlet": 0}}]}})json",
                                             speed, 2 * speed)));
    const CaseTable cases = draw_cases(config.problem.parameters, Draws(1, Purpose::sample), 0, 30);
    // A GPU would as soon factor each of these small cases.
    const SystemPtr system = make_system(Discretisation(config.problem, make_simd_backend()), true);
    const Solver plain = make_solver(system, cases);
    const Solver solver = make_solver(system, cases, workload::Solves{cases, 1000});
    REQUIRE((solver.krylov().preconditioner->name() == "references") == helps);
    const Batch batch = solver.discretisation().batch(cases);
    const at::Tensor start = solver.initial_guess(batch);
    const at::Tensor rough = start + solver.krylov().correction(batch, start, 6);
    CHECK(mismatch(rough, plain.solve(batch, start, 1e-10).coefficients) < 8e-7);
}

TEST_CASE("flow: what cannot be treated is refused, with the cause") {
    const auto [boundary, cause] = GENERATE(table<std::string, std::string>({
        {R"({"sides": "u0", "dirichlet": [1, 0]}, {"sides": ["u1", "v0", "v1"], "dirichlet": 0})",
         "out"},
        {R"({"sides": "u0", "dirichlet": 0}, {"sides": "u1", "field": "p", "dirichlet": 0})",
         "p takes no value on a side"},
        {R"({"sides": "u0", "neumann": [1, 0]})", "singular"},
    }));
    const std::string json =
        on_bent_box(2, R"("pde": {"type": "stokes"}, "boundary": [)" + boundary + "]");
    CHECK_THAT(input_error_of([&] { solve_config(with_elements(json, 4)); }),
               ContainsSubstring(cause));
}

} // namespace iganet::test::flow_test
