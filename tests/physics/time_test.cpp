#include "support/manufactured.h"
#include "support/shell.h"

namespace iganet::test::time_test {
namespace {

constexpr const char* unit_time = R"("time": {"end": 1, "elements": "N"}, )";

std::string on_rod(const std::string& rest) {
    return R"({"geometry": {"box": [[0, 1]]}, "space": {"degree": 2, "elements": "N"}, )" +
           (unit_time + rest) + "}";
}

} // namespace

TEST_CASE("time: the L2 order in space and time is the degree plus one") {
    const std::string heat = R"json("define": {"w": "sin(2*x + t)*cos(y - 2*t)"},
        "pde": {"type": "heat", "diffusion": "1 + x*t", "velocity": [1, "t"], "reaction": 2,
                "source": "dt(w) - div((1 + x*t)*grad(w)) + dx(w) + t*dy(w) + 2*w"},
        "boundary": [{"sides": ["u0", "v0", "v1"], "dirichlet": "w"},
                     {"sides": ["u1"], "robin": {"alpha": 3, "value": "(1 + x*t)*dot(grad(w), [nx, ny]) + 3*w"}}],
        "initial": {"u": "w"}, "exact": {"u": "w"})json";
    const std::string from_w = R"("initial": {"u": "w"}, )";
    const auto [elements, json] = GENERATE_COPY(table<int, std::string>({
        {4, on_bent_box(2, unit_time + heat)},
        {3, on_bent_box(3, unit_time + from_w +
                               manufactured("dt(#) - lap(#)", "sin(2*x + t)*cos(y - 2*z)"))},
        {8, on_rod(from_w + manufactured("(1 + #^2)*dt(#) + #*dx(#) - div(exp(#)*grad(#))",
                                         "sin(3*x - 2*t)"))},
        {8, on_rod(R"json("define": {"w": "sin(3*x - 3*t)"}, "exact": {"u": "w", "v": "dt(w)"},
            "pde": {"fields": {"u": "scalar", "v": "scalar"}, "equations": ["dt(u) = v", "dt(v) = lap(u)"]},
            "boundary": [{"sides": "west", "dirichlet": "w"}, {"sides": "east", "neumann": "dx(w)"}],
            "initial": {"u": "w", "v": "dt(w)"})json")},
        {16, on_rod(R"json("define": {"w": "sin(2*pi*(x - t))"}, "exact": {"p": "w", "v": "w"},
            "pde": {"fields": {"p": "scalar", "v": "scalar"}, "equations": ["dt(p) + dx(v) = 0", "dt(v) + dx(p) = 0"]},
            "boundary": [{"sides": "all", "periodic": true}], "initial": {"p": "w", "v": "w"})json")},
        {8,
         on_rod(
             R"json("define": {"w": "sin(3*x - 2*t)", "M": "w^3 - w - 0.1*lap(w)"}, "exact": {"c": "w", "m": "M"},
            "pde": {"fields": {"c": "scalar", "m": "scalar"},
                    "equations": ["dt(c) - 0.1*lap(m) = dt(w) - 0.1*lap(M)", "m + 0.1*lap(c) = c^3 - c"]},
            "boundary": [{"sides": "all", "field": "c", "neumann": "0.1*nx*dx(M)"},
                         {"sides": "all", "field": "m", "neumann": "0.1*nx*dx(w)"}], "initial": {"c": "w"})json")},
    }));
    CAPTURE(json);
    CHECK_THAT(order_of_convergence(json, elements), WithinAbs(3.2, 0.45));
}

TEST_CASE("time: results give the physical time, slowest on a grid") {
    Shell shell;
    shell.write("bar.json", R"json({"parameters": {"a": [1, 2]}, "define": {"w": "a*(x^2 + 2*t)"},
        "geometry": {"box": [[0, 2]]}, "space": {"elements": 2}, "time": {"start": 10, "end": 14, "elements": 2},
        "pde": {"type": "heat"}, "boundary": [{"sides": "east", "dirichlet": "w"}], "initial": {"u": "w"},
        "quantities": {"probe": {"value": "u", "at": [1, 11]}, "last": {"value": "dt(u)*t", "at": [1]},
                       "held": {"integral": "u", "time": 12}, "ever": {"integral": "u"},
                       "inflow": {"integral": "dx(u)", "sides": "east"}}})json");
    shell.write("points.csv", "t,x\n13,0.5\n15,0.5\n");
    const std::string solve = "iganet-solve --config bar.json --param a=1 --output a.h5 ";
    REQUIRE(shell.run(solve + "--grid 3 --points points.csv") == 0);
    const at::Tensor t = shell.dataset("a.h5", "grid/t");
    CHECK(to_vector(t) == std::vector<double>{10, 10, 10, 12, 12, 12, 14, 14, 14});
    CHECK(mismatch(shell.dataset("a.h5", "grid/u"),
                   shell.dataset("a.h5", "grid/x").square() + 2 * t.unsqueeze(1)) < 1e-10);
    const std::vector<double> probed = to_vector(shell.dataset("a.h5", "points/u"));
    CHECK_THAT(probed[0], WithinRel(26.25, 1e-10));
    CHECK(std::isnan(probed[1]));
    for (const auto& [name, value] : std::map<std::string, double>{{"probe", 23},
                                                                   {"last", 28},
                                                                   {"held", 8.0 / 3 + 48},
                                                                   {"ever", 32.0 / 3 + 192},
                                                                   {"inflow", 16}}) {
        CHECK_THAT(shell.dataset("a.h5", "quantities/" + name).item<double>(),
                   WithinRel(value, 3e-10));
    }

    REQUIRE(shell.run(solve + "--keep final") == 0);
    CHECK_THAT(to_vector(shell.dataset("a.h5", "final/u")).front(), WithinRel(28, 1e-10));
    CHECK_FALSE(shell.has_dataset("a.h5", "spline/fields/u/patch_0/coefficients"));
}

TEST_CASE("time: what cannot be treated is refused, with the cause") {
    const auto own = [](const std::string& equation) {
        return R"("pde": {"fields": {"u": "scalar"}, "equations": [")" + equation + R"("]})";
    };
    const std::string started = R"(, "initial": {"u": 0})";
    const auto [rest, cause] = GENERATE_COPY(table<std::string, std::string>({
        {R"("pde": {"type": "heat"})", "u has no initial value"},
        {R"("pde": {"type": "poisson"})" + started, "poisson is steady"},
        {R"("pde": {"type": "heat"}, "initial": {"v": 0})", "initial"},
        {R"json("pde": {"type": "heat"}, "initial": {"u": "log(x)"})json", "not a finite number"},
        {own("dt(dt(u)) = lap(u)") + started, "second derivative in time"},
        {own("u = lap(u)") + started, "no equation has dt()"},
        {R"("pde": {"type": "heat"}, "boundary": [{"sides": "west", "periodic": true}])" + started,
         "opposite side"},
    }));
    CHECK_THAT(input_error_of([&] { solve_config(with_elements(on_rod(rest), 4)); }),
               ContainsSubstring(cause));
}

} // namespace iganet::test::time_test
