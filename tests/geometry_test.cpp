#include <numbers>

#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"
#include "iganet/spline/spline.h"
#include "support/support.h"

namespace iganet::test {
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

State solve_on(std::string_view file, std::string_view side) {
    return solve_config(read_config(
        {fmt::format(
             R"({{"geometry": {{"file": "part"}}, "pde": {{"type": "poisson", "reaction": 1}},
        "quantities": {{"area": {{"integral": 1}}, "length": {{"integral": 1, "sides": [{}]}}}}}})",
             side),
         std::string(file)}));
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

TEST_CASE("geometry: a broken or unsupported file is refused, with the line") {
    const auto [file, from, to, message] =
        GENERATE(table<std::string_view, std::string, std::string, std::string>({
            {gismo, "5 5 6 6", "5 5 4 4", "line 6: the knots decrease"},
            {gismo, "  0 3 4<", "<",
             "line 11: the knots and degrees call for 6 points (3 x 2), but there are 5"},
            {gismo, "<weights>1", "<weights>-1", "weights must be positive"},
            {gismo, "3 3 4", "3 three 4", "line 11: \"three\" is not a number"},
            {gismo, "3 3 4", "3 3 5", "surface in 3D"},
            {gismo, "</xml>", "", "broken XML"},
            {gismo, "\"TensorNurbs2\"", "\"THBSpline2\"", "hierarchical"},
            {gismo, "<MultiPatch>", "<Geometry/><MultiPatch>", "2 patches"},
            {geopdes, "0 0 1 1\n2", "0 0 1\n2",
             "line 8: the knots of direction 2: expected 4 numbers, found 3"},
            {geopdes, "2 2 1 0 1", "2 2 3 2 1", "3 patches"},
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
    CHECK_THAT(number_in(solve_on(kite(0.495), "1"), "quantities/area"), WithinRel(0.495, 1e-4));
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

} // namespace iganet::test
