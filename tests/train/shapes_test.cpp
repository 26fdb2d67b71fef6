#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/spline/spline.h"
#include "support/patchwork.h"
#include "support/shell.h"

namespace iganet::test::shapes_test {
namespace {

/// A quadrilateral whose last corner is at (x, y), written with further knots.
Json kite(double x, double y, const std::vector<double>& knots = {}) {
    const Spline spline =
        Spline({KnotVector::uniform(1, 1), KnotVector::uniform(1, 1)}, {0, 1, 0, x, 0, 0, 1, y})
            .with_knots(0, knots);
    Json patch = {{"degree", {1, 1}},
                  {"knots", {spline.basis()[0].knots(), spline.basis()[1].knots()}}};
    const std::vector<double> points = spline.coefficients();
    for (std::size_t i = 0; i < points.size() / 2; ++i) {
        patch["points"].push_back({points[i], points[i + points.size() / 2]});
    }
    return {{"patches", {patch}}};
}

/// A folder with family.json, on 20 kites and a folded one.
class Kites : public Shell {
public:
    explicit Kites(const std::string& boundary = R"({"sides": "all", "dirichlet": 0})",
                   const std::string& source = "1") {
        Random random(0);
        for (int i = 0; i < 20; ++i) {
            write(fmt::format("my shapes/kite{}.xml", i),
                  as_gismo(kite(random.real(0.7, 1.5), random.real(0.7, 1.5))));
        }
        write("my shapes/kite20.xml", as_gismo(kite(0.2, 0.2)));
        write(
            "family.json",
            fmt::format(
                R"json({{"geometry": {{"files": "my shapes/*.xml"}}, "space": {{"degree": 2, "elements": 6}},
            "pde": {{"type": "poisson", "source": "{}"}}, "boundary": [{}], "quantities": {{"area": {{"integral": 1}}, "heat": {{"integral": "u"}}}},
            "training": {{"steps": 200, "checkpoint_every": 100}}}})json",
                source, boundary));
    }

    [[nodiscard]] ShapeDraws draws() const {
        return *shapes_of(load_config(path() / "family.json").problem.parameters);
    }
};

} // namespace

TEST_CASE("shapes: a model answers for files that it has not seen, whatever their knots") {
    Kites shell;
    REQUIRE(shell.run("iganet-train --config family.json --output run") == 0);
    CHECK_THAT(shell.printed,
               ContainsSubstring("skipping my shapes/kite20.xml") && ContainsSubstring("folded"));
    const Json summary = shell.summary("run");
    CHECK(summary.at("training_files") == 18);
    CHECK(summary.at("validation_files").size() == 2);
    CHECK(shell.figure("run", "validation_max_error") < 2e-3);

    shell.write("plain.xml", as_gismo(kite(1.3, 0.9)));
    Json kinked = kite(0.9, 1.2, {0.5});
    kinked["patches"][0]["points"][1][1] = -0.02;
    shell.write("finer.xml", as_gismo(kinked));
    std::filesystem::rename(shell.path() / "my shapes", shell.path() / "gone");
    for (const std::string other : {"plain.xml", "finer.xml"}) {
        REQUIRE(shell.run("iganet-infer run --geometry plain.xml gone/kite20.xml " + other +
                          " --grid 41 --output net.h5") == 0);
        CHECK_THAT(shell.printed, ContainsSubstring("skipping gone/kite20.xml"));
        CHECK(to_vector(shell.dataset("net.h5", "shapes/index")) == std::vector{0.0, 1.0});
        CHECK_THAT(shell.dataset("net.h5", "quantities/area")[1].item<double>(),
                   WithinRel(other == "plain.xml" ? 1.1 : 1.06, 1e-12));
        shell.write("one.json",
                    replace_all(read_text(shell.path() / "family.json"),
                                R"("files": "my shapes/*.xml")", R"("file": ")" + other + "\""));
        REQUIRE(shell.run("iganet-solve --config one.json --grid 41 --output solved.h5") == 0);
        const at::Tensor solved = shell.dataset("solved.h5", "grid/u")[0];
        const auto error =
            ((shell.dataset("net.h5", "grid/u")[1] - solved).norm() / solved.norm()).item<double>();
        CHECK(error < 2e-2);
        CHECK_THAT(shell.dataset("net.h5", "error_estimate")[1].item<double>(),
                   WithinRel(error, 0.02));
    }
    CHECK(shell.run("iganet-infer run --geometry gone/kite20.xml") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("folded") && ContainsSubstring("kite20.xml"));
}

TEST_CASE("shapes: a run repeats to the bit, and is resumed only on the same files") {
    Kites shell;
    const std::string train = "iganet-train --config family.json --set training.learning_rate=1e-3 "
                              "--set training.target_error=1e-12 --steps 20 --output ";
    REQUIRE(shell.run(train + "a") == 1);
    const at::Tensor weights = shell.dataset("a/checkpoint.h5", "model/hidden");
    REQUIRE(shell.run(train + "b") == 1);
    REQUIRE(shell.run(train + "b --resume") == 1);
    CHECK(shell.dataset("b/checkpoint.h5", "model/hidden").equal(weights));
    CHECK(shell.figure("b", "validation_mean_error") == shell.figure("a", "validation_mean_error"));
    shell.write("my shapes/kite7.xml", as_gismo(kite(1, 1)));
    CHECK(shell.run(train + "b --resume") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("geometry.files differs"));
}

TEST_CASE("shapes: training never draws one that is held out") {
    const Kites shell;
    const ShapeDraws draws = shell.draws();
    std::vector<double> points(draws.shapes().layout.width());
    std::set<int> trained;
    std::set<int> validated;
    for (int row = 0; row < 500; ++row) {
        trained.insert(draws.draw({3, Purpose::training}, row, points));
        trained.insert(draws.draw({3, Purpose::pilot}, row, points));
        validated.insert(draws.draw({3, Purpose::validation}, row, points));
    }
    CHECK(validated.size() == 3);
    CHECK(trained.size() == 18);
    trained.merge(validated);
    CHECK(validated.empty());
}

TEST_CASE("shapes: they are flipped and stretched only as the problem allows") {
    const auto [boundary, source, symmetries, stretches] =
        GENERATE(table<std::string, std::string, int, bool>({
            {R"({"sides": "all", "dirichlet": 0})", "1", 8, true},
            {R"({"sides": "all", "dirichlet": 0})", "x", 8, false},
            {R"({"sides": ["u0", "u1"], "dirichlet": 0})", "1", 4, true},
            {R"({"sides": "u0", "dirichlet": 0}, {"sides": "u1", "dirichlet": 1})", "1", 2, true},
            {R"({"sides": "u0", "dirichlet": 0}, {"sides": "v1", "neumann": "nx"})", "1", 1, false},
        }));
    const ShapeDraws draws = Kites(boundary, source).draws();
    CHECK(draws.symmetries() == symmetries);
    CHECK(draws.stretches() == stretches);
}

TEST_CASE("shapes: a flipped one has the same solution") {
    const Kites shell(R"({"sides": ["u0", "v0"], "dirichlet": 0})", "x + 2*y");
    const Config config =
        load_config(shell.path() / "family.json", {R"(geometry.files="my shapes/kite1.xml")"});
    const CaseTable cases = draw_cases(config.problem.parameters, {0, Purpose::training}, 0, 8);
    CHECK(to_tensor(cases, at::kCPU).std(0).max().item<double>() > 0.1);
    const at::Tensor heat = solve_config(config, 0, cases).at("quantities/heat");
    CHECK(mismatch(heat, heat[0].expand({8})) < 1e-10);
}

TEST_CASE("shapes: a family may have several patches, knots that differ, and a map") {
    Shell shell;
    for (int i = 0; i < 10; ++i) {
        Json geometry =
            kite(1, 0.8 + 0.05 * i, i % 2 == 0 ? std::vector{0.5} : std::vector<double>());
        geometry["patches"].push_back(
            {{"degree", {1, 1}},
             {"knots", {{0, 0, 1, 1}, {0, 0, 1, 1}}},
             {"points", {{1, 0.8 + 0.05 * i}, {1, 0}, {2, 1}, {1.7 + 0.06 * i, 0}}}});
        shell.write(fmt::format("parts/{}.xml", i), as_gismo(geometry));
    }
    const std::string model = GENERATE("unet", "perceptron");
    shell.write(
        "family.json",
        R"json({"parameters": {"a": [1, 1.5]}, "geometry": {"files": "parts", "map": ["a*x", "y"]},
        "space": {"degree": 2, "elements": 4}, "pde": {"type": "poisson", "source": 1}, "boundary": [{"where": "y < 1e-9", "dirichlet": 0}],
        "quantities": {"area": {"integral": 1}}, "training": {"steps": 200, "validation_cases": 8}})json");
    REQUIRE(shell.run("iganet-train --config family.json --output run --set model.type=" + model) ==
            0);
    CHECK(shell.figure("run", "validation_mean_error") < 3e-3);
    shell.write("a.csv", "a\n1\n1.5\n");
    REQUIRE(
        shell.run(
            "iganet-infer run --geometry parts/4.xml parts/5.xml --cases a.csv --output out.h5") ==
        0);
    CHECK(to_vector(shell.dataset("out.h5", "shapes/index")) == std::vector{0.0, 0.0, 1.0, 1.0});
    CHECK_THAT(shell.dataset("out.h5", "quantities/area")[1].item<double>(),
               WithinRel(1.5 * 1.97, 1e-12));
}

TEST_CASE("shapes: a faulty family exits 2, naming the file") {
    Kites shell;
    const auto [content, message] = GENERATE(table<std::string, std::string>({
        {as_gismo(kite(1, 1)).substr(0, 150), "kite3.xml: line 2: broken XML"},
        {as_gismo({{"patches", {creased_box({1, 1}), creased_box({1, 1})}}}),
         "kite3.xml: a family needs one topology"},
        {as_gismo(kite(0, 1)), "kite3.xml: a family needs one topology, but side v1"},
    }));
    shell.write("my shapes/kite3.xml", content);
    CHECK(shell.run("iganet-train --config family.json --check") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring(message));
    CHECK(shell.run("iganet-train --config family.json --set 'geometry.files=none/*.xml'") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("no file matches"));
}

TEST_CASE("shapes: a file that names other sides than the first gets a warning") {
    Shell shell;
    shell.write(
        "a.xml",
        as_gismo(kite(1, 1), 0, R"(<MultiPatch><boundary name="in">0 1</boundary></MultiPatch>)"));
    shell.write(
        "b.xml",
        as_gismo(kite(1, 2), 0, R"(<MultiPatch><boundary name="in">0 2</boundary></MultiPatch>)"));
    CHECK(shell.run("iganet-train --check --geometry a.xml b.xml") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("b.xml: its boundary \"in\" has other sides"));
}

TEST_CASE("comparison: the summary says when training pays, or that it never does") {
    Shell shell;
    REQUIRE(shell.run("iganet-train --config rod.json --output run") == 0);
    const Json summary = shell.summary("run");
    // On a rod with constant coefficients, one step is exact.
    CHECK(summary.at("comparison").at("solver_steps") == 1);
    for (const Json& costs :
         {summary.at("comparison"), summary.at("comparison").at("with_estimate")}) {
        const double saved = costs.at("solver_seconds_per_case").get<double>() -
                             costs.at("network_seconds_per_case").get<double>();
        CHECK(costs.at("pays_off") == (saved > 0));
        CHECK(costs.at("break_even_cases") ==
              (saved > 0 ? Json(std::ceil(summary.at("train_seconds").get<double>() / saved))
                         : Json()));
    }
    CHECK(shell.run("iganet-infer run --geometry rod.json") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("knows only the geometry of its config"));
}

} // namespace iganet::test::shapes_test
