#include "iganet/base/text.h"
#include "iganet/check/case_checker.h"
#include "support/manufactured.h"
#include "support/shell.h"

namespace iganet::test::equations_test {
namespace {

std::string on_square(const std::string& pde, const std::string& boundary) {
    return fmt::format(
        R"({{"geometry": {{"box": [[0, 2], [0, 1]]}}, "space": {{"degree": 2, "elements": 4}},
        "pde": {{{}}}, "boundary": [{}]}})",
        pde, boundary);
}

constexpr const char* steel = R"("type": "elasticity", "young": 2e11, "poisson_ratio": 0.3)";

} // namespace

TEST_CASE("equations: the L2 order is the degree plus one, for any kind of equation") {
    const std::string wave = "sin(2*x)*cos(y) + 2";
    const std::string solid =
        R"json("define": {"w": ["0.1*sin(2*y)*x", "0.1*exp(x*y)"], "F": "I + grad(w)",
        "P": "0.4*(F - transpose(inv(F))) + 0.4*log(det(F))*transpose(inv(F))", "S": "0.8*sym(grad(w)) + 0.4*div(w)*I"},
        "exact": {"u": "w"}, "pde": {"type": "TYPE", "young": 1, "poisson_ratio": 0.25, "force": "-div(FLUX)"},
        "boundary": [{"sides": ["u0", "v0"], "dirichlet": "w"}, {"sides": ["u1", "v1"], "neumann": "FLUX*[nx, ny]"}])json";
    const auto [dimension, rest] = GENERATE_COPY(table<int, std::string>({
        {2, manufactured("lap(#) + 30*#", wave)},
        {2, manufactured("(2 + x)*dx(dx(#)) + y*dx(dy(#)) + (1 + x*y)*dy(dy(#)) + dx(#)", wave)},
        {2, manufactured("-div((1 + #^2)*grad(#)) + #*dx(#)", wave)},
        {2, manufactured("-#*lap(#) + exp(#)", wave)},
        {2, manufactured("div(grad(#)/sqrt(1 + dot(grad(#), grad(#))))", "0.4*sin(2*x)*y")},
        {2, replace_all(replace_all(solid, "TYPE", "elasticity"), "FLUX", "S")},
        {2, replace_all(replace_all(solid, "TYPE", "hyperelasticity"), "FLUX", "P")},
        {2, R"json("define": {"A": "exp(x)*sin(y)", "B": "cos(x*y)"}, "exact": {"a": "A", "b": "B"},
            "pde": {"fields": {"a": "scalar", "b": "scalar"},
                    "equations": ["-lap(a) + a*b = -lap(A) + A*B", "-0.1*lap(b) + b - a^2 = -0.1*lap(B) + B - A^2"]},
            "boundary": [{"sides": "all", "field": "a", "dirichlet": "A"},
                         {"sides": "all", "field": "b", "neumann": "0.1*dot(grad(B), [nx, ny]) + B^3 - b^3"}])json"},
        {3,
         R"json("define": {"w": ["sin(2*y)*z", "exp(x*y)", "cos(2*x + z)"], "S": "0.8*sym(grad(w)) + 0.4*div(w)*I"},
            "exact": {"u": "w"}, "pde": {"type": "elasticity", "young": 1, "poisson_ratio": 0.25, "force": "-div(S)"},
            "boundary": [{"sides": ["u0", "v0", "v1", "w0", "w1"], "dirichlet": "w"}, {"sides": ["u1"], "neumann": "S*[nx, ny, nz]"}])json"},
    }));
    CAPTURE(rest);
    CHECK_THAT(order_of_convergence(on_bent_box(dimension, rest), dimension == 2 ? 8 : 4),
               WithinAbs(3.1, 0.35));
}

TEST_CASE("equations: periodic sides keep the order, and a closed ring needs no others") {
    const std::string json =
        R"json({"geometry": {"box": [[1, 2], [0, "2*pi"]], "map": ["x*cos(y)", "x*sin(y)"]},
        "space": {"degree": 2, "elements": "N"}, "define": {"w": "sin(x + 1)*y"},
        "pde": {"type": "poisson", "velocity": ["y", "-x"], "source": "y*dx(w) - x*dy(w) - lap(w)"}, "exact": {"u": "w"},
        "boundary": [{"sides": ["u0", "u1"], "dirichlet": "w"}, {"sides": ["v0", "v1"], "periodic": true}]})json";
    CHECK_THAT(order_of_convergence(json, 32), WithinAbs(3.1, 0.3));
}

TEST_CASE("equations: the flux does not depend on the side that a term is written on") {
    const std::string equation =
        GENERATE("-div(2*grad(u)) = 4", "div(2*grad(u)) + 4 = 0", "2*lap(u) = -4",
                 "4 = -2*dx(dx(u))", "0 = 4 + (lap(u) - 0*u)*2", "L = 4");
    CAPTURE(equation);
    CHECK(
        number_in(
            solve_config(
                R"json({"geometry": {"box": [0, 1]}, "define": {"L": "-2*lap(u)"}, "exact": "5 - x^2",
        "boundary": [{"sides": "east", "robin": {"alpha": 2, "value": 4}}], "pde": {"fields": {"u": "scalar"}, "equations": [")json" +
                equation + "\"]}}"),
            "true_error") < 1e-10);
}

TEST_CASE("equations: a problem without a stable or unique solution is refused") {
    const auto [equation, rest, message] = GENERATE(table<std::string, std::string, std::string>({
        {"dt(u) + lap(u) = 0", R"(, "time": {"end": 1}, "initial": "x")",
         "diffuse forwards in time"},
        {"dt(u) + dx(u) = 0",
         R"(, "time": {"end": 1}, "initial": "x", "boundary": [{"sides": "east", "dirichlet": 1}])",
         "leaves side u0 free"},
        {"-div((1 + u^2)*grad(u)) = 1", "", "singular"},
        {"-dxx(u) = 1", "", "write dx(dx(...))"},
        {"-div(grad(u) = 1", "", "is missing"},
    }));
    CHECK_THAT(
        input_error_of([&] {
            solve_config(fmt::format(
                R"({{"geometry": {{"box": [0, 1]}}, "pde": {{"fields": {{"u": "scalar"}}, "equations": ["{}"]}}{}}})",
                equation, rest));
        }),
        ContainsSubstring(message));
}

TEST_CASE("equations: the Krylov method follows from the terms") {
    const auto [pde, positive] = GENERATE(table<std::string, bool>({
        {R"json("fields": {"u": "scalar"}, "equations": ["-3*lap(u) + u = 1"])json", true},
        {R"json("fields": {"u": "scalar"}, "equations": ["-lap(u) - x*u = 1"])json", false},
        {R"json("fields": {"u": "scalar"}, "equations": ["-lap(u) - 3*dx(dy(u)) = 1"])json", false},
        {R"json("fields": {"u": "scalar"}, "equations": ["-lap(u) + u^3 = 1"])json", false},
        {steel, true},
    }));
    CAPTURE(pde);
    const Discretisation discretisation(
        read_config(parse_config(on_square(pde, R"({"sides": "all", "dirichlet": 0})"))).problem,
        best_backend());
    CHECK(CaseChecker(discretisation).check({1}).may_be_indefinite == !positive);
}

TEST_CASE("equations: steel with a hole has three times the stress there") {
    const State rows = solve_config(load_config(shipped("plate_with_hole")), 3);
    CHECK_THAT(number_in(rows, "quantities/concentration"), WithinRel(3.0, 2e-3));
    CHECK_THAT(number_in(rows, "quantities/highest_stress"), WithinRel(3 * 1.1e8, 3e-4));
    CHECK_THAT(rows.at("grid/von_mises").max().item<double>(), WithinRel(3 * 1.1e8, 4e-4));
    CHECK(rows.at("grid/stress").size(2) == 4);
}

TEST_CASE("equations: in plane strain, von Mises counts the stress across the plane") {
    const State rows = solve_config(
        on_square(
            steel,
            R"({"sides": "west", "dirichlet": [0, null]}, {"sides": "south", "dirichlet": [null, 0]},
            {"sides": "east", "neumann": "1e6*[nx, ny]"})"),
        2);
    CHECK(mismatch(rows.at("grid/von_mises"),
                   at::full({1, 4, 1}, 1e6 * std::sqrt(1 - 0.3 + 0.09), at::kDouble)) < 1e-10);
}

TEST_CASE("equations: what cannot be treated is refused, with the cause") {
    const std::string held = R"({"sides": "all", "field": "u", "dirichlet": 0})";
    const auto own = [](const std::string& equations) {
        return R"("fields": {"u": "scalar"}, "equations": [)" + equations + "]";
    };
    const auto [pde, boundary, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
        {own(R"("lap(u) = 1", "u = 2")"), held, "2 equations for 1 field"},
        {own(R"("u + lap(lap(lap(u))) = 1")"), held, "above the fourth order"},
        {own(R"("lap(u)^2 = 1")"), held, "not linear in its second derivatives"},
        {own(R"("lap(u) + grad(u) = 1")"), held, "a vector of 2, unlike the field"},
        {own(R"("dx(u) = 1")"), held, "neither u itself nor a second derivative"},
        {own(R"json("lap(u) = log(x - 1)")json"), held,
         "pde.equations[0]: the formula is not a finite"},
        {R"("fields": {"x": "scalar"}, "equations": ["lap(x) = 1"])", held, "pde.fields.x"},
        {R"("type": "elasticity", "young": 1, "poisson_ratio": 0.5)", held, "between -1 and 0.5"},
        {R"("type": "elasticity", "poisson_ratio": 0.3)", held, "young"},
        {steel, R"({"sides": "west", "dirichlet": [0, null]})", "added to u[1]"},
        {steel,
         R"({"sides": "west", "dirichlet": [null, 0]}, {"sides": "south", "dirichlet": [0, null]})",
         "free to turn"},
        {R"("fields": {"u": "vector"}, "equations": ["-div(sym(grad(u))) = [0, 1]"])",
         R"({"sides": "west", "dirichlet": [null, 0]}, {"sides": "south", "dirichlet": [0, null]})",
         "free to turn"},
    }));
    CHECK_THAT(input_error_of([&] { solve_config(on_square(pde, boundary)); }),
               ContainsSubstring(cause));
}

} // namespace iganet::test::equations_test
