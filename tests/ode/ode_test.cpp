#include "iganet/ode/ensemble.h"
#include "iganet/physics/ode.h"
#include "support/host_gpu.h"
#include "support/manufactured.h"
#include "support/shell.h"

namespace iganet::test::ode_test {
namespace {

/// A forced spring from rest, beside a logistic growth.
constexpr const char* spring = R"json({"parameters": {"k": [2, 3], "n0": [0.1, 0.5]},
    "define": {"w": "(sin(t) - sin(k*t)/k)/(k^2 - 1)"}, "time": {"end": 3, "elements": "N"},
    "pde": {"fields": {"q": "scalar", "v": "scalar", "n": "scalar"},
            "equations": ["dt(q) = v", "2*dt(v) + 2*k^2*q = 2*sin(t)", "dt(n) = n*(1 - n)"]},
    "initial": {"q": 0, "v": 0, "n": "n0"}, "exact": {"q": "w", "v": "dt(w)", "n": "1/(1 + (1/n0 - 1)*exp(-t))"},
    "quantities": {"grown": {"integral": "n"}, "halfway": {"value": "n", "time": 1.5}, "most": {"max": "n*(1 - n)"}}})json";

/// [case, time, component], at the parametric times 0.4 and 1.
at::Tensor spring_states(const at::Tensor& parameters) {
    const at::Tensor t = to_tensor(std::vector{1.2, 3.0}, {1, 2}, at::kDouble);
    const at::Tensor k = parameters.narrow(1, 0, 1);
    return at::stack({(t.sin() - (k * t).sin() / k) / (k * k - 1),
                      (t.cos() - (k * t).cos()) / (k * k - 1),
                      1 / (1 + (1 / parameters.narrow(1, 1, 1) - 1) * (-t).exp())},
                     2);
}

} // namespace

TEST_CASE("ode: each method has its order and estimates its error, on every back end") {
    const Problem problem = read_config(parse_config(with_elements(spring, 8))).problem;
    const auto rates = explicit_rates(problem).value_or(std::vector<Expr>());
    const at::Tensor parameters =
        to_tensor(draw_cases(problem.parameters, Draws(1, Purpose::sample), 0, 131), at::kCPU);
    for (const auto& backend :
         {best_backend(), make_aten_backend(at::kCPU), make_host_gpu_backend(32)}) {
        const auto solve = [&](const Integration& integration) {
            return Ensemble(problem, rates, *backend, integration)
                .solve(parameters.to(backend->device()), {0.4, 1});
        };
        const auto error = [&](const Trajectories& found) {
            return mismatch(found.states, spring_states(parameters));
        };
        for (const auto& [method, steps, order] :
             {std::tuple(Method::euler, 403, 1), std::tuple(Method::rk4, 53, 4)}) {
            CAPTURE(backend->name(), order);
            const Trajectories fine = solve({method, 2 * steps});
            CHECK_THAT(std::log2(error(solve({method, steps})) / error(fine)),
                       WithinAbs(order, 0.09));
            CHECK_THAT((fine.error_estimate / fine.true_error).log2().abs().max().item<double>(),
                       WithinAbs(0, 1));
        }
        CHECK(error(solve({.tolerance = 1e-8})) < 1e-8);
        CHECK(error(solve({.tolerance = 1e-4, .type = at::kFloat})) < 1e-4);
    }
}

TEST_CASE("ode: the spline in time converges at the degree plus one") {
    CHECK_THAT(order_of_convergence(spring, 16), WithinAbs(4.1, 0.06));
}

TEST_CASE("ode: every method gives the quantities and the final states") {
    Shell shell;
    shell.write("spring.json", with_elements(spring, 64));
    const std::string method = GENERATE("adaptive", "rk4", "galerkin");
    REQUIRE(shell.run("iganet-solve --config spring.json --sample 50 --keep final --output a.h5 "
                      "--method " +
                      method) == 0);
    const at::Tensor first = shell.dataset("a.h5", "parameters/n0");
    const auto n = [&](double t) { return 1 / (1 + (1 / first - 1) * std::exp(-t)); };
    CHECK(mismatch(shell.dataset("a.h5", "final/n").flatten(), n(3)) < 2e-10);
    CHECK(mismatch(shell.dataset("a.h5", "quantities/halfway"), n(1.5)) < 4e-9);
    CHECK(mismatch(shell.dataset("a.h5", "quantities/grown"), (1 + first * std::expm1(3)).log()) <
          4e-10);
    CHECK(mismatch(shell.dataset("a.h5", "quantities/most"), at::full_like(first, 0.25)) < 1e-9);
    CHECK_FALSE(shell.has_dataset("a.h5", "spline/fields/n/patch_0/coefficients"));
}

TEST_CASE("ode: a case that blows up is named, and spoils no other") {
    Shell shell;
    shell.write("burst.json", R"({"parameters": {"a": [0, 2]}, "time": {"end": 1},
        "pde": {"fields": {"y": "scalar"}, "equations": ["dt(y) = y^2"]}, "initial": {"y": "a"}})");
    shell.write("cases.csv", "a\n0.5\n1.75\n0.75\n");
    CHECK(shell.run("iganet-solve --config burst.json --cases cases.csv --output a.h5") == 1);
    CHECK_THAT(shell.printed, ContainsSubstring("a = 1.75"));
    const std::vector<double> last = to_vector(shell.dataset("a.h5", "final/y"));
    CHECK_THAT(last[0], WithinRel(1, 1e-10));
    CHECK(std::isnan(last[1]));
    CHECK_THAT(last[2], WithinRel(3, 1e-10));
}

} // namespace iganet::test::ode_test
