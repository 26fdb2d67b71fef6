#include "support/manufactured.h"

namespace iganet::test::plates_test {
namespace {

std::string beam(const std::string& rest) {
    return R"({"geometry": {"box": [[0, 2]]}, "space": {"degree": 4, "elements": 4},
        "quantities": {"tip": {"value": "u", "at": [2]}, "middle": {"value": "u", "at": [1]}},
        "pde": {"fields": {"u": "scalar"}, "equations": ["lap(5*lap(u)) = 3"]}, )" +
           rest + "}";
}

} // namespace

TEST_CASE("plates: the L2 order is the degree plus one, on every kind of side") {
    const std::string held =
        R"json({"sides": ["u0", "v1"], "dirichlet": "w", "slope": "dot(grad(w), [nx, ny])"},
        {"sides": ["u1", "v0"], "dirichlet": "w", "moment": "lap(w)"})json";
    const std::string joined = R"json({"sides": ["u0", "u1"], "periodic": true},
        {"sides": ["v0", "v1"], "dirichlet": "w", "slope": "ny*dy(w)"})json";
    const auto [map, boundary] = GENERATE_COPY(table<std::string, std::string>(
        {{R"(["x + 0.2*y^2", "y + 0.1*x*y"])", held}, {R"(["x + 0.2*y^2", "y"])", joined}}));
    const std::string json = fmt::format(
        R"json({{"geometry": {{"box": [[0, 1], [0, 1]], "map": {}}}, "space": {{"degree": 3, "elements": "N"}},
        "define": {{"w": "sin(2*pi*x + 1)*exp(y)"}}, "pde": {{"type": "biharmonic", "source": "lap(lap(w))"}},
        "boundary": [{}], "exact": {{"u": "w"}}}})json",
        map, boundary);
    CAPTURE(json);
    CHECK_THAT(order_of_convergence(json, 12), WithinAbs(4.1, 0.1));
}

TEST_CASE("plates: beams bend as the tables say") {
    const double scale = 3 * 16 / 5.0; // q L^4 / EI
    const auto [boundary, quantity, share] = GENERATE(table<std::string, std::string, double>({
        {R"({"sides": "west", "clamped": true})", "tip", 1.0 / 8},
        {R"({"sides": "all", "clamped": true})", "middle", 1.0 / 384},
        {R"({"sides": "all", "dirichlet": 0})", "middle", 5.0 / 384},
        {R"({"sides": "west", "clamped": true}, {"sides": "east", "neumann": 6})", "tip",
         1.0 / 8 + 1.0 / 3},
    }));
    CAPTURE(boundary);
    CHECK_THAT(number_in(solve_config(beam(R"("boundary": [)" + boundary + "]")),
                         "quantities/" + quantity),
               WithinRel(share * scale, 1e-8));
}

TEST_CASE("plates: what cannot be treated is refused, with the cause") {
    const std::string plate = R"("pde": {"type": "biharmonic", "source": 1}, "boundary": )";
    const auto [json, cause] = GENERATE_COPY(table<std::string, std::string>({
        {on_bent_box(2, plate + R"([{"sides": "u0", "clamped": true}])"), "div(div(M))"},
        {on_bent_box(
             2, R"("pde": {"type": "poisson"}, "boundary": [{"sides": "all", "clamped": true}])"),
         "fourth order"},
        {R"({"geometry": {"box": [[0, 1]]}, "space": {"degree": 1}, )" + plate +
             R"([{"sides": "all", "clamped": true}]})",
         "degree"},
        {R"({"geometry": {"degree": [1], "knots": [[0, 0, 0.5, 1, 1]], "points": [[0], [0.3], [1]]}, )" +
             plate + R"([{"sides": "all", "clamped": true}]})",
         "knot"},
        {beam(R"("boundary": [{"sides": "west", "dirichlet": 0}])"), "singular"},
    }));
    CAPTURE(json);
    CHECK_THAT(input_error_of([&] { solve_config(with_elements(json, 4)); }),
               ContainsSubstring(cause));
}

} // namespace iganet::test::plates_test
