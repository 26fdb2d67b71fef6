#include <numbers>

#include "iganet/io/hdf5.h"
#include "iganet/query/answer.h"
#include "iganet/query/points.h"
#include "iganet/query/query.h"
#include "support/support.h"

namespace iganet::test::points_test {
namespace {

/// A quarter ring between two radii. With `inner` at 0, a side collapses to the origin.
std::string quarter_ring(const std::string& inner, const std::string& outer) {
    return fmt::format(R"json({{"degree": [1, 2], "knots": [[2, 2, 5, 5], [0, 0, 0, 1, 1, 1]],
        "points": [[{0}, 0], [{1}, 0], [{0}, {0}], [{1}, {1}], [0, {0}], [0, {1}]],
        "weights": [1, 1, "sqrt(0.5)", "sqrt(0.5)", 1, 1]}})json",
                       inner, outer);
}

/// The locator of a geometry without parameters.
class Shape {
public:
    explicit Shape(const std::string& geometry)
        : problem_(
              read_config(parse_config(fmt::format(R"({{"geometry": {}, "pde": {{"type": "poisson",
              "reaction": 1}}}})",
                                                   geometry)))
                  .problem),
          family_(problem_.geometry, 0, Space(problem_).basis(0, 0)), probe_(family_.probes, {}),
          locator_(family_, {}) {}

    [[nodiscard]] const TensorBasis& basis() const { return family_.probes.basis; }
    [[nodiscard]] std::vector<double> image(const Point& at) const {
        return probe_.evaluate(family_.maps->position, at);
    }
    /// The image of what the locator finds; empty outside.
    [[nodiscard]] std::vector<double> round_trip(const std::vector<double>& target) const {
        const auto found = locator_.locate(target);
        return found ? image(found->at) : std::vector<double>();
    }

private:
    Problem problem_;
    Locator::Family family_;
    Probe probe_;
    Locator locator_;
};

double distance(const std::vector<double>& a, const std::vector<double>& b) {
    double length = a.size() == b.size() ? 0 : HUGE_VAL;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
        length = std::hypot(length, a[i] - b[i]);
    }
    return length;
}

/// The group /points of the results file that iganet-solve would write.
State solve_at_points(const std::string& config, const CaseTable& cases, const std::string& table) {
    const Scratch folder;
    const Query query{.cases = Cases(cases),
                      .tolerance = {1e-11},
                      .points = folder.write("points.csv", table),
                      .outputs = {folder.path() / "results.h5"}};
    answer(Discretisation(read_config(parse_config(config)).problem, best_backend()), nullptr,
           query, "test");
    State datasets;
    read_hdf5(query.outputs.front(), 1, [&](const HighFive::File& file) {
        for (const std::string name : {"x", "u", "inside"}) {
            datasets[name] = read_tensor(file.getDataSet("points/" + name));
        }
    });
    return datasets;
}

} // namespace

TEST_CASE("points: every point of a patch is found, on its sides and near its corners too") {
    const std::string geometry = GENERATE(
        quarter_ring("1", "2"), quarter_ring("2", "1"), quarter_ring("0", "1"),
        quarter_ring("1", "1.0001"),
        std::string(R"json({"box": [[0, 2]], "map": ["x^3 + 300"]})json"),
        std::string(R"json({"box": [[0, 1], [0, 1]], "map": ["sqrt(x)", "y + x"]})json"),
        std::string(R"json({"box": [[0, 1], [0, 1]], "map": ["x + 50*y", "y"]})json"),
        std::string(R"json({"box": [[0, 1], [0, 1]], "map": ["x", "0.01*y + sin(20*x)"]})json"),
        // Three turns of a spiral, which lie closer than a cell is long.
        std::string(R"json({"box": [[1, 1.05], [0, 19]],
            "map": ["(x + y/100) * cos(y)", "(x + y/100) * sin(y)"]})json"),
        // A disc of one element, with a singular map at its four corners.
        std::string(R"json({"degree": [2, 2], "knots": [[0,0,0,1,1,1], [0,0,0,1,1,1]],
            "points": [[-1,-1], [0,-2], [1,-1], [-2,0], [0,0], [2,0], [-1,1], [0,2], [1,1]],
            "weights": [1, "sqrt(0.5)", 1, "sqrt(0.5)", 1, "sqrt(0.5)", 1, "sqrt(0.5)", 1]})json"),
        // A ball, with a slit, a collapsed centre and two poles.
        std::string(R"json({"box": [[0, 1], [0, "pi"], [0, "2*pi"]],
            "map": ["x*sin(y)*cos(z)", "x*sin(y)*sin(z)", "x*cos(y)"]})json"));
    CAPTURE(geometry);
    const Shape shape(geometry);
    Random random(1);
    double worst = 0;
    for (int i = 0; i < 3000; ++i) {
        Point at{};
        for (int axis = 0; axis < count(shape.basis()); ++axis) {
            const double near = std::pow(10, random.real(-9, -1));
            const std::array shares = {0.0, 1.0, near, 1 - near, random.real(0, 1)};
            at[axis] = std::lerp(shape.basis()[axis].low(), shape.basis()[axis].high(),
                                 shares[std::min(random.integer(0, 7), 4)]);
        }
        worst = worse(worst, distance(shape.round_trip(shape.image(at)), shape.image(at)));
    }
    CHECK(worst < 1e-10);
}

TEST_CASE("points: one just outside takes the nearest point, and one further out has none") {
    const Shape annulus(quarter_ring("1", "2"));
    for (int i = 0; i <= 50; ++i) {
        CAPTURE(i);
        const auto at_radius = [angle = std::numbers::pi * i / 100](double radius) {
            return std::vector{radius * std::cos(angle), radius * std::sin(angle)};
        };
        CHECK(distance(annulus.round_trip(at_radius(2.0001)), at_radius(2)) < 7e-9);
        CHECK(distance(annulus.round_trip(at_radius(0.9999)), at_radius(1)) < 9e-9);
        for (const double radius : {0.0, 0.999, 2.001, -1.5, 1e300, std::nan("")}) {
            CHECK(annulus.round_trip(at_radius(radius)).empty());
        }
    }
    const Shape slanted(R"({"box": [[0, 1], [0, 1]], "map": ["x + 50*y", "y"]})");
    CHECK(slanted.round_trip({25.5, 1.001}).empty());
    CHECK(distance(slanted.round_trip({50.5, 1.001}), {50.5, 1}) < 1e-10);
}

TEST_CASE("points: each case has its own domain, and the closed form in it") {
    // The radii are those of the NURBS patch or, with the same result, those of a map.
    const std::string geometry =
        GENERATE(quarter_ring("\"r\"", "2"), std::string(R"json({"box": [[0, 1], [0, "pi/2"]],
            "map": ["(r + (2-r)*x) * cos(y)", "(r + (2-r)*x) * sin(y)"]})json"));
    const std::vector<double> radii = {0.5, 1, 1.5};
    Random random(2);
    std::string table = "y;X\n";
    std::vector<double> points;
    for (int i = 0; i < 300; ++i) {
        points.insert(points.end(), {random.real(-0.2, 2.1), random.real(-0.2, 2.1)});
        table += fmt::format("{};{}\n", points[2 * i + 1], points[2 * i]);
    }
    use_threads(2); // so that a thread's share ends within a case
    const State results =
        solve_at_points(fmt::format(R"json({{"parameters": {{"r": [0.5, 1.5]}}, "geometry": {},
            "space": {{"degree": 4, "elements": 24}}, "pde": {{"type": "poisson"}},
            "boundary": [{{"sides": "all", "dirichlet": "r*x + x*x - y*y"}}]}})json",
                                    geometry),
                        {3, 1, radii}, table);
    use_threads(0);
    CHECK(mismatch(results.at("x"), to_tensor(points, {300, 2}, at::kDouble)) == 0);
    const at::Tensor x = results.at("x").select(1, 0);
    const at::Tensor y = results.at("x").select(1, 1);
    const at::Tensor r = to_tensor(radii, {3, 1}, at::kDouble);
    const at::Tensor inside = (x >= 0) & (y >= 0) & (x.hypot(y) >= r) & (x.hypot(y) <= 2);
    CHECK(results.at("inside").equal(inside.to(at::kByte)));
    CHECK(results.at("u").isnan().equal(~inside.unsqueeze(2)));
    CHECK(mismatch(results.at("u").nan_to_num(), ((r * x + x * x - y * y) * inside).unsqueeze(2)) <
          4e-8);
}

TEST_CASE("points: cases that share a 3D geometry have their own values") {
    const State results = solve_at_points(
        R"json({"parameters": {"a": [1, 3]}, "geometry": {"box": [[0, 1], [0, 2], [0, 3]]},
            "space": {"degree": 2, "elements": 2}, "pde": {"type": "poisson"},
            "boundary": [{"sides": "all", "dirichlet": "a*x + y*z"}]})json",
        {2, 1, {1, 3}}, "z,x,y\n2.5,0.25,0.5\n3,1,2\n1,2,1\n");
    CHECK(to_vector(results.at("inside")) == std::vector<double>{1, 1, 0, 1, 1, 0});
    CHECK(mismatch(results.at("u").nan_to_num(-1),
                   to_tensor<double>({1.5, 7, -1, 2, 9, -1}, {2, 3, 1}, at::kDouble)) < 1e-10);
}

TEST_CASE("points: a table must have the coordinates of the domain") {
    const Scratch folder;
    const auto read = [&](const char* table) {
        return read_points(folder.write("p.csv", table), 2);
    };
    const auto error = [&](const char* table) { return input_error_of([&] { read(table); }); };
    CHECK(to_vector(read("z,y,x\n0,1,2\n0,3,4\n")) == std::vector<double>{2, 1, 4, 3});
    CHECK_THAT(error("x,z\n1,2\n"), ContainsSubstring("p.csv: there is no column \"y\""));
    CHECK_THAT(error("x,y,z\n1,2,0\n1,2,1\n"), ContainsSubstring("\"z\" varies"));
    CHECK_THAT(error("x,y\n1,2\n1,nan\n"), ContainsSubstring("p.csv: line 3, column \"y\""));
    CHECK_THAT(error("1,2\n3,4\n"), ContainsSubstring("the header is missing"));
}

} // namespace iganet::test::points_test
