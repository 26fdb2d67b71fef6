#include <numbers>

#include "iganet/formula/interval.h"
#include "iganet/formula/scope.h"
#include "iganet/mesh/fit.h"
#include "iganet/query/estimator.h"
#include "support/support.h"

namespace iganet::test::features_test {
namespace {

/// The quantity "q" is right within its stated errors, or there is a warning.
void check_honest(const std::string& json, double right, int& warned) {
    CAPTURE(json);
    const Problem problem = read_config(parse_config(json)).problem;
    const CaseTable table = screening_cases(problem.parameters, 1);
    const Discretisation discretisation(problem, best_backend());
    const Solver solver = make_solver(make_system(discretisation, false), table);
    const Batch batch = discretisation.batch(table);
    const QuantitySet quantities(discretisation);
    const auto answers = Estimator(solver, quantities, 1e-9, {},
                                   MeshError(solver, table))(batch, solver.initial_guess(batch));
    if (!unresolved_features(problem, table).empty()) {
        ++warned;
        return;
    }
    const double stated = number_in(answers.errors, "quantity_errors/q") +
                          number_in(answers.errors, "quantity_mesh_errors/q");
    CHECK_THAT(answers.values.item<double>(), WithinAbs(right, 2 * stated + 1e-6 * right));
    CHECK_THAT(answers.values.item<double>(), WithinRel(right, 0.01));
}

/// A formula of `at` with the total 1, no wider than ten times `half` to each side of `centre`, in
/// one of the ways that people write it; and its mean distance from the centre.
std::pair<std::string, double> unit_bump(Random& random, const char* at, double centre,
                                         double half) {
    const std::string d = fmt::format("({} - {})", at, centre);
    switch (random.integer(0, 4)) {
    case 0: return {fmt::format("if(abs({0}) < {1}, 0.5/{1}, 0)", d, half), half / 2};
    case 1: return {fmt::format("({0} > -{1} && {0} <= {1})/(2*{1})", d, half), half / 2};
    case 2: return {fmt::format("(sign({0} + {1}) - sign({0} - {1}))/(4*{1})", d, half), half / 2};
    case 3: return {fmt::format("max(0, {1} - abs({0}))/{1}^2", d, half), half / 3};
    default:
        return {fmt::format("exp(-({0}/{1})^2)/({1}*sqrt(pi))", d, half),
                half * std::numbers::inv_sqrtpi};
    }
}

} // namespace

TEST_CASE("features: random layers, loads and pulses are right within their errors, or warned of") {
    constexpr int draws = 20;
    Random random(15);
    int warned = 0;
    for (int draw = 0; draw < draws; ++draw) {
        const double length = std::pow(10, random.real(-3, 3));
        const double centre = length * random.real(0.1, 0.9);
        const double half = length * std::pow(10, random.real(-7, -2));

        const double resistance = length * std::pow(10, random.real(-1, 1));
        check_honest(fmt::format(R"j({{"geometry": {{"box": [[0, {}]]}},
            "pde": {{"type": "poisson", "diffusion": "1/(1 + {}*{})"}},
            "boundary": [{{"sides": "west", "neumann": 1}}, {{"sides": "east", "dirichlet": 0}}],
            "quantities": {{"q": {{"max": "u"}}}}}})j",
                                 length, resistance, unit_bump(random, "x", centre, half).first),
                     length + resistance, warned);

        const auto [load, spread] = unit_bump(random, "x", centre, half);
        check_honest(fmt::format(R"j({{"geometry": {{"box": [[0, {}]]}},
            "pde": {{"type": "poisson", "source": "{}"}}, "boundary": [{{"sides": "all", "dirichlet": 0}}],
            "quantities": {{"q": {{"value": "u", "at": [{}]}}}}}})j",
                                 length, load, centre),
                     centre * (1 - centre / length) - spread / 2, warned);

        // A mode that is struck decays at the rate 1 / length.
        check_honest(fmt::format(R"j({{"geometry": {{"box": [[0, "pi"]]}}, "time": {{"end": {0}}},
            "pde": {{"type": "heat", "diffusion": "1/{0}", "source": "sin(x)*{1}*exp(({2} - t)/{0})"}},
            "initial": {{"u": 0}}, "boundary": [{{"sides": "all", "dirichlet": 0}}],
            "quantities": {{"q": {{"value": "u", "at": ["pi/2"]}}}}}})j",
                                 length, unit_bump(random, "t", centre, half).first, centre),
                     std::exp(centre / length - 1), warned);
    }
    CHECK(warned < draws / 4);
}

TEST_CASE("features: the space of an earlier revision stays even, and its jumps are warned of") {
    ConfigSource source =
        parse_config(R"j({"parameters": {"a": [0.2, 0.8]}, "geometry": {"box": [[0, 1]]},
        "pde": {"type": "poisson", "diffusion": "if(x < a, 1, 9)", "source": 1},
        "boundary": [{"sides": "all", "dirichlet": 0}]})j");
    const Problem fitted = read_config(source).problem;
    CHECK(unresolved_features(fitted, fitted.fitted_cases).empty());
    source.revision = Revision::first;
    const Problem old = read_config(source).problem;
    CHECK(old.meshes()[0][0] == KnotVector::uniform(3, 16));
    CHECK(unresolved_features(old, old.fitted_cases).size() == 1);
}

TEST_CASE("features: an interval holds every value of a formula") {
    const std::string text =
        GENERATE("x*y - x/(2 + y^2)", "sin(3*x)*cos(y) + tan(x/4)", "exp(-x^2) + log(1 + abs(y))",
                 "x^3 + abs(y)^0.5 + 2^x", "if(x < y, floor(x), sign(y))", "min(x, y) + max(x, -y)",
                 "atan2(y, x) + atan(x)", "tanh(x) + erf(y) + cosh(x)",
                 "asin(x/4) + acos(y/4) + sqrt(x + 4)", "mod(x, 0.7) + (x >= y) + (x == y)");
    CAPTURE(text);
    Scope scope;
    scope.enter_space(2);
    const Program program({scope.read(text).scalar()});
    Random random(3);
    for (int draw = 0; draw < 50; ++draw) {
        std::array<Interval, 2> box;
        for (Interval& side : box) {
            side.low = random.real(-3, 2);
            side.high = side.low + std::pow(10, random.real(-3, 0));
        }
        const Interval bounds =
            enclose(program, [&](const Symbol& symbol) { return box.at(symbol.index); }).back();
        const std::array point = {random.real(box[0].low, box[0].high),
                                  random.real(box[1].low, box[1].high)};
        const double value =
            program.run([&](const Symbol& symbol) { return point.at(symbol.index); })[0];
        CHECK(bounds.holds(value));
        CHECK(bounds.width() < 50);
    }
}

} // namespace iganet::test::features_test
