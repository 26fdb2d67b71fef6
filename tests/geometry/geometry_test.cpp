#include <numbers>

#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"
#include "iganet/spline/spline.h"
#include "support/patchwork.h"

namespace iganet::test::geometry_test {
namespace {

// Both describe a quarter of the ring between the radii 2 and 3.
constexpr std::string_view gismo = R"(<?xml version="1.0"?>
<xml>
  <Geometry type="TensorNurbs2" id="7">
    <Basis type="TensorNurbsBasis2">
      <Basis type="TensorBSplineBasis2">
        <Basis type="BSplineBasis" index="1"><KnotVector degree="1">5 5 6 6</KnotVector></Basis>
        <Basis type="BSplineBasis" index="0"><KnotVector degree="2">0 0 0 1 1 1</KnotVector></Basis>
      </Basis>
      <weights>1 0.7071067811865476 1 <!-- outer arc --> 1 0.7071067811865476 1</weights>
    </Basis>
    <coefs geoDim="3">2 0 4  2 2 4  0 2 4  3 0 4  3 3 4  0 3 4</coefs>
  </Geometry>
  <MultiPatch><boundary name="rim">7 4</boundary></MultiPatch>
</xml>)";

constexpr std::string_view geopdes = R"(# nurbs mesh v.2.1
2 2 1 0 1
PATCH 1
2 1
3 2

0 0 0 1 1 1
0 0 1 1
2 1.4142135623730951 0 3 2.121320343559643 0
# the y coordinates
0 1.4142135623730951 2 0 2.121320343559643 3
1 0.7071067811865476 1 1 0.7071067811865476 1
SUBDOMAIN 1
1
rim
1
1 4
)";

// The second is upside down, and has a knot that the first lacks.
constexpr std::string_view two_squares = R"(2 2 2 1 1
PATCH 1
1 1
2 2
0 0 1 1
0 0 1 1
0 1 0 1
0 0 1 1
1 1 1 1
PATCH 2
1 1
2 3
0 0 1 1
0 0 0.25 1 1
2 1 2 1 2 1
1 1 0.75 0.75 0 0
1 1 1 1 1 1
INTERFACE 1
1 2
2 2
-1
SUBDOMAIN 1
1 2
BOUNDARY 1 (walls)
4
1 3
1 4
2 3
2 4
BOUNDARY 2
1
2 1
)";

State solve_on(std::string_view file, std::string_view side) {
    return solve_config(read_config(parse_config(
        fmt::format(
            R"({{"geometry": {{"file": "part"}}, "pde": {{"type": "poisson", "reaction": 1}},
        "quantities": {{"area": {{"integral": 1}}, "length": {{"integral": 1, "sides": [{}]}}}}}})",
            side),
        std::string(file))));
}

} // namespace

TEST_CASE("geometry: both formats give the ring, and its named and numbered sides") {
    const auto [file, side] = GENERATE(table<std::string, std::string>({
        {std::string(gismo), "\"rim\""},
        {std::string(gismo), "\"7:north\""},
        {std::string(geopdes), "\"rim\""},
        {std::string(geopdes), "1"},
        {std::string(geopdes), "\"1:v1\""},
        {std::string(geopdes.substr(0, geopdes.find("rim"))), "4"},
        {replace_all(std::string(geopdes), "v.2.1\n2 2 1 0 1\nPATCH 1", "v.0.7\n2 1"), "\"v1\""},
    }));
    const State rows = solve_on(file, side);
    CHECK_THAT(number_in(rows, "quantities/area"), WithinRel(1.25 * std::numbers::pi, 1e-12));
    CHECK_THAT(number_in(rows, "quantities/length"), WithinRel(1.5 * std::numbers::pi, 1e-12));
}

TEST_CASE("geometry: both formats give several patches, with or without their interfaces") {
    Random random(0);
    Json squares = scrambled_box({2, 1}, random);
    for (Json& patch : squares["patches"]) {
        for (Json& point : patch["points"]) {
            point = {2 * point[0].get<double>(), point[1], 7};
        }
    }
    const std::string curve =
        R"(<Geometry type="BSpline" id="9"><Basis><KnotVector degree="1">0 0 1 1</KnotVector></Basis><coefs geoDim="2">0 0 5 5</coefs></Geometry>)";
    const auto [file, sides, length] = GENERATE_COPY(table<std::string, std::string, double>({
        {std::string(two_squares), R"x("BOUNDARY 1 (walls)")x", 4},
        {replace_all(replace_all(std::string(two_squares), "INTERFACE 1\n1 2\n2 2\n-1\n", ""),
                     "2 2 2 1 1", "2 2 2 0 1"),
         "1, 2", 5},
        {as_gismo(squares, 3, curve), R"("all")", 6},
        {as_gismo(squares, 3,
                  curve + R"(<MultiPatch><patches type="id_index">4 3</patches></MultiPatch>)"),
         R"("all")", 6},
    }));
    const State rows = solve_on(file, sides);
    CHECK_THAT(number_in(rows, "quantities/area"), WithinRel(2, 1e-12));
    CHECK_THAT(number_in(rows, "quantities/length"), WithinRel(length, 1e-12));
    CHECK_THAT(number_in(solve_on(file, R"("all")"), "quantities/length"), WithinRel(6, 1e-12));
}

TEST_CASE("geometry: an interface that a file lists must be there") {
    CHECK_THAT(
        input_error_of([] {
            solve_on(replace_all(std::string(two_squares), "2 1 2 1 2 1", "2 1 2 1.01 2 1"), "1");
        }),
        ContainsSubstring(
            "joins side u1 of patch 1 to side u1 of patch 2, but their points are up to 0.0"));
}

TEST_CASE("geometry: a damaged file gives an input error or a geometry, and nothing else") {
    Random random(0);
    int refused = 0;
    for (int trial = 0; trial < 600; ++trial) {
        std::string text(trial % 2 == 0 ? two_squares : gismo);
        const int at = random.integer(0, count(text) - 1);
        text.replace(at, trial % 3 == 0 ? text.size() : random.integer(0, 3),
                     std::string(random.integer(0, 1), "019-. \n"[random.integer(0, 6)]));
        refused += input_error_of([&] {
                       read_config(parse_config(
                           R"({"geometry": {"file": "part"}, "pde": {"type": "poisson"}})", text));
                   }).starts_with("geometry.file: part: ")
                       ? 1
                       : 0;
    }
    CHECK(refused > 300);
}

TEST_CASE("geometry: a broken or unsupported file is refused, with the line") {
    const auto [file, from, to,
                message] = GENERATE(table<std::string_view, std::string, std::string, std::string>({
        {gismo, "5 5 6 6", "5 5 4 4", "line 6: the knots decrease"},
        {gismo, "  0 3 4<", "<",
         "line 11: the knots and degrees call for 6 points (3 x 2), but there are 5"},
        {gismo, "<weights>1", "<weights>-1", "weights must be positive"},
        {gismo, "3 3 4", "3 three 4", "line 11: \"three\" is not a number"},

        {gismo, "</xml>", "", "broken XML"},
        {gismo, "\"TensorNurbs2\"", "\"THBSpline2\"", "hierarchical"},
        {gismo, "<MultiPatch>", "<TrimSurface/><MultiPatch>", "line 13: trimmed surfaces"},
        {gismo, "<boundary", R"(<patches type="id_range">7 8</patches><boundary)",
         "line 13: the list has patch 8"},
        {gismo, "<boundary", "<interfaces>7 1 7 2</interfaces><boundary", "rows of 8 numbers"},
        {two_squares, "2 2\n-1", "3 2\n-1", "a patch must be a whole number from 1 to 2"},
        {two_squares, "2 2 2 1 1", "2 2 1 0 1", "line 10: the header announces 1 patch"},
        {two_squares, "2 2 2 1 1", "2 2 2 2 1", "announces 2 interfaces"},
        {two_squares.substr(0, two_squares.rfind("2 1")), "?", "", "announces 1 sides but lists 0"},
        {geopdes, "0 0 1 1\n2", "0 0 1\n2",
         "line 8: the knots of direction 2: expected 4 numbers, found 3"},
        {geopdes, "2 2 1 0 1", "2 2 3 2 1", "line 13: expected patch 2 of 3"},
        {geopdes, "1 4\n", "1 9\n", "line 17: a side must be"},
        {geopdes.substr(0, geopdes.find("# the y")), "?", "", "the file ends before"},
        {"solid part", "?", "", "neither"},
    }));
    CHECK_THAT(input_error_of([&] { read_geometry(replace_all(std::string(file), from, to)); }),
               ContainsSubstring(message));
}

TEST_CASE("geometry: a file may have a sliver of a fold, but no more") {
    const auto kite = [](double corner) {
        return fmt::format("2 2\n1 1\n2 2\n0 0 1 1\n0 0 1 1\n0 1 0 {0}\n0 0 1 {0}\n1 1 1 1",
                           corner);
    };
    CHECK_THAT(number_in(solve_on(kite(0.495), "1"), "quantities/area"), WithinRel(0.495, 8e-6));
    CHECK_THAT(input_error_of([&] { solve_on(kite(0.45), "1"); }), ContainsSubstring("folded"));
}

TEST_CASE("geometry: knots need not repeat at the ends") {
    const State rows = solve_config(
        R"json({"geometry": {"degree": 2, "knots": [0, 1, 2, 3, 4, 5, 6], "points": [0, 1, 3, 4]},
        "pde": {"type": "poisson", "source": 2}, "space": {"degree": 4},
        "boundary": [{"sides": "all", "dirichlet": 0}], "exact": {"u": "(x - 0.5)*(3.5 - x)"}})json");
    CHECK(number_in(rows, "true_error") < 1e-10);
}

TEST_CASE("geometry: the splines in the results give the grid in the results") {
    const State rows =
        solve_config(R"json({"geometry": {"box": [[0, 1], [0, 2]], "map": ["x + y^2", "y"]},
        "space": {"degree": 2, "elements": [3, 4]}, "pde": {"type": "poisson", "source": "x", "reaction": 1}})json",
                     3);
    const TensorBasis basis = {KnotVector::uniform(2, 3), KnotVector::uniform(2, 4)};
    const Spline u(basis, to_vector(rows.at("spline/fields/u/patch_0/coefficients")));
    const Spline x(basis, to_vector(rows.at("spline/geometry/patch_0/points")[0].t()));
    CHECK_THAT(u(0, {1, 0.5}), WithinRel(rows.at("grid/u")[0][5].item<double>(), 1e-13));
    CHECK_THAT(x(0, {1, 0.5}), WithinRel(2, 1e-13));
    CHECK_THAT(rows.at("grid/x")[0][5][0].item<double>(), WithinRel(2, 1e-13));
}

} // namespace iganet::test::geometry_test
