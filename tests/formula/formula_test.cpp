#include <numbers>

#include "iganet/formula/calculus.h"
#include "iganet/formula/program.h"
#include "iganet/formula/scope.h"
#include "support/support.h"

namespace iganet::test::formula_test {
namespace {

Scope plane() {
    Scope scope;
    scope.enter_space(2);
    return scope;
}

double value_at(const Expr& expr, double x, double y) {
    return Program({expr}).run([&](const Symbol& symbol) { return symbol.index == 0 ? x : y; })[0];
}

} // namespace

TEST_CASE("formula: operators bind as on paper") {
    const auto [text, expected] = GENERATE(table<std::string, double>({
        {"-x^2", -9},
        {"2^3^2", 512},
        {"2**-1", 0.5},
        {"x - y - 1", 4},
        {"x / y / 2", -0.75},
        {"1 + 2*x^2", 19},
        {"y^3", -8},
        {"y^x", -8},
        {"--x + +1", 4},
        {"x^1.5", std::pow(3, 1.5)},
        {"1.5e1 + .5", 15.5},
        {"x > 2 && y >= 0", 0},
        {"x < 2 or not y == 1", 1},
        {"x != y", 1},
        {"if(y < 0, x, 1/0)", 3},
        {"min(x, 5, y) + max(x, y)", 1},
        {"mod(y, x)", 1},
        {"cbrt(y^3) + log10(100) + ceil(2.1) + round(-2.5)", 0},
        {"2\u00d7\u03c0 \u2212 x", 2 * std::numbers::pi - 3},
        {"dot([x, y], [1, 2])", -1},
        {"det(inv([[x, 1], [1, y]]))", -1.0 / 7},
        {"tr(I) + [x, y][1]", 0},
        {"lap(x^2*y^2)", 26},
        {"div([x*y, y^2]) + dy(x*y)", -3},
        {"norm(grad(3*x + 4*y))", 5},
    }));
    CAPTURE(text);
    CHECK_THAT(value_at(plane().read(text).scalar(), 3, -2), WithinAbs(expected, 1e-13));
}

TEST_CASE("formula: derivatives match finite differences") {
    const std::string text = GENERATE(
        "abs(x - y)", "sqrt(x*y)", "exp(-x/y)", "log(x)", "sin(x*y)", "cos(x)", "tan(x)", "asin(x)",
        "acos(x*y)", "atan(x)", "sinh(x)", "cosh(x)", "tanh(x)", "asinh(x)", "acosh(1 + x)",
        "atanh(x)", "erf(x)", "x^y", "y^x", "x^x", "x^-2.5", "atan2(x, y) + atan2(y, x^2)",
        "min(x, y^2)", "max(x^2, y)", "if(x < y, x^2, y/x)", "hypot(x, y)");
    CAPTURE(text);
    const Expr expr = plane().read(text).scalar();
    for (const auto& [x, y] : {std::pair(0.3, 0.8), std::pair(0.7, 0.4)}) {
        CHECK_THAT(
            value_at(physical_derivative(expr, 0), x, y),
            WithinAbs((value_at(expr, x + 1e-6, y) - value_at(expr, x - 1e-6, y)) / 2e-6, 8e-9));
    }
}

TEST_CASE("formula: a mistake is underlined") {
    Scope scope = plane();
    for (const char* name : {"a", "cx", "cy"}) {
        scope.bind(name, Value::of(1));
    }
    CHECK(input_error_of([&] {
              static_cast<void>(scope.read("20*exp(-((x-cz)^2 + (y-cy)^2)/0.1)"));
          }) == "unknown name \"cz\"; did you mean \"cx\"?\n"
                "    20*exp(-((x-cz)^2 + (y-cy)^2)/0.1)\n"
                "                ^^");
}

TEST_CASE("formula: each kind of mistake is named") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"", "empty"},
        {"2x", "needs \"*\""},
        {"x(1+y)", "needs \"*\""},
        {"(x + 1", "never closed"},
        {"x +", "ends too soon"},
        {"sine(x)", "did you mean \"sin\""},
        {"atan2(x)", "takes 2 arguments"},
        {"0,5", "decimals"},
        {"x = 1", "\"==\""},
        {"0 < x < 1", "do not chain"},
        {"z", "2D"},
        {"nx", "boundary"},
        {"x $ y", "no meaning"},
        {"1e999", "out of range"},
        {"x + [1, 2]", "cannot add"},
        {std::string(5000, '(') + "x", "nests deeper"},
        {std::string(5000, '-') + "x", "nests deeper"},
    }));
    CHECK_THAT(input_error_of([&] { static_cast<void>(plane().read(text)); }),
               ContainsSubstring(message));
}

TEST_CASE("formula: definitions come in any order, but not in a circle") {
    Scope scope = plane();
    scope.define("a", {"2*b[1]"});
    scope.define("b", {"x", "x + y"}, {2});
    CHECK(value_at(scope.read("a + 1").scalar(), 1, 2) == 7);
    scope.define("b", {"a"});
    CHECK_THAT(input_error_of([&] { static_cast<void>(scope.read("a")); }),
               ContainsSubstring("a -> b -> a"));
}

TEST_CASE("formula: definitions that double at each step stay small") {
    Scope scope = plane();
    scope.define("d0", {"x"});
    for (int i = 1; i <= 60; ++i) {
        scope.define(fmt::format("d{}", i), {fmt::format("d{0} + d{0}", i - 1)});
    }
    CHECK(value_at(scope.read("dx(d60)").scalar(), 1, 1) == 0x1p60);
}

} // namespace iganet::test::formula_test
