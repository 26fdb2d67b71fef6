#include <fstream>

#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/config/json_text.h"
#include "iganet/run/training_run.h"
#include "support/support.h"

namespace iganet::test::config_test {
namespace {

constexpr std::string_view plate = R"({
  "parameters": {"a": [0.8, 2], "k": [1, 3]},
  "geometry": {"degree": [1, 1], "knots": [[0, 0, 1, 1], [0, 0, 1, 1]],
               "points": [[0, 0], [1, 0], [0, 1], ["a", "a"]]},
  "space": {"degree": 2, "elements": 3},
  "pde": {"type": "poisson", "diffusion": "k", "source": 1},
  "boundary": [{"sides": "all", "dirichlet": 0}]
})";

std::string edited(std::string_view from, std::string_view to) {
    return replace_all(std::string(plate), from, to);
}

std::string utf16(std::string_view ascii) {
    std::string bytes = "\xff\xfe";
    for (const char c : ascii) {
        bytes += {c, '\0'};
    }
    return bytes;
}

} // namespace

TEST_CASE("config: a file as people save it reads like a clean one") {
    const std::string text =
        GENERATE("\xef\xbb\xbf" + std::string(plate), utf16(plate), edited("\n", "\r\n"),
                 edited("\n", " // \xb0\"C,\r"), edited("}]", ",}, /* last */ ],"),
                 edited("\"k\"", "\u201ck\u201d"), edited(": ", ":\u00a0"));
    const Scratch scratch;
    CHECK(*load_config(scratch.write("plate.json", text)).source.json == *parse_config(plate).json);
}

TEST_CASE("config: names of types and sides may have capitals") {
    const Config config = read_config(
        parse_config(replace_all(edited("poisson", "Poisson"), "\"all\"", "[\"West\", \"V1\"]")));
    REQUIRE(config.problem.constraints.size() == 2);
    CHECK(config.problem.constraints[1].side.name() == "v1");
}

TEST_CASE("config: bad input is refused before training, with the file, the place and the cause") {
    const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
        {"\"space\"", "\"spcae\"", R"(unknown key "spcae"; did you mean "space"?)"},
        {"\"source\"", "\"sorce\"", R"(pde: unknown key "sorce"; did you mean "source"?)"},
        {"\"type\"", "\"typ\"", R"(did you mean "type"?)"},
        {"poisson", "poison", R"(pde.type: unknown value "poison"; did you mean "poisson"?)"},
        {"\"space\"", R"("training": {"step": 5}, "space")", R"(did you mean "steps"?)"},
        {"\"space\"", R"("training": {"max_time": "soon"}, "space")",
         "training.max_time: expected a time"},
        {"\"space\"", R"("pde": {}, "space")", "\"pde\" is given twice, on line 5 and on line 6"},
        {"3},", "3}", "line 6: unexpected string literal"},
        {"\"poisson\"", "'poisson'", "double quotes"},
        {"[0.8, 2]", "[2, 0.8]", "parameters.a: the range runs backwards"},
        {"[1, 3]", R"({"range": [0, 3], "scale": "log"})",
         "parameters.k.range: a range on a log scale"},
        {"\"k\": [", "\"x\": [", "parameters.x: the name \"x\" already has a meaning"},
        {"\"space\"", R"("define": {"spare": "2*q"}, "space")", "define.spare: unknown name \"q\""},
        {"[[0, 0, 1, 1],", "[[0, 1, 1],", "geometry.knots[0]: degree 1 needs at least 4 knots"},
        {"[0, 1], [\"a\"", "[\"a\"", "call for 4 points (2 x 2), but there are 3"},
        {"[1, 0]", "[1, 0, 0]", "geometry.points[1]: this needs a vector of 2"},
        {"\"points\"", R"("weights": [1, 1, 1], "points")", "4 points but 3 weights"},
        {"\"points\"", R"("weights": [1, 1, 1, "a - 1"], "points")",
         "geometry.weights[3]: the weight is not positive for a = 0.8"},
        {"[0.8, 2]", "[0.49, 2]",
         "folded: its Jacobian changes sign at (x, y) = (0.49, 0.49), parametric (u, v) = (1, 1), "
         "for a = 0.49"},
        {"\"points\"", R"json("map": ["x*(a - 1)", "y"], "points")json",
         "folds through itself within the ranges"},
        {"\"points\"", R"json("map": ["x", "0*y"], "points")json", "collapses"},
        {"\"elements\": 3", "\"elements\": [3]", "space.elements: the patch has 2 directions"},
        {"\"elements\": 3", "\"elements\": 1e9", "space.elements: expected a whole number"},
        {"\"source\": 1", R"("source": "u")", "pde.source: \"u\" cannot be used here"},
        {"\"source\": 1", R"json("source": "log(k - 2)")json",
         "pde.source: the formula is not a finite number at (x, y)"},
        {"\"source\": 1", "\"velocity\": 1", "pde.velocity: this needs a vector of 2"},
        {"[1, 3]", "[-1, 3]", "pde.diffusion: this must be positive"},
        {"\"dirichlet\": 0", R"json("dirichlet": "log(x)")json",
         "boundary[0].dirichlet: the formula is not a finite"},
        {"\"dirichlet\"", "\"neumann\"",
         "singular: any constant can be added to u; give a side a \"dirichlet\""},
        {"\"dirichlet\": 0", R"("robin": {"alpha": "k - 1", "value": 0})",
         "singular for a = 0.8, k = 1"},
        {"0}]", R"(0}, {"where": "x < 1e-9", "neumann": 1}])",
         "boundary[1]: side u0 already has a condition for u, from boundary[0]"},
        {"\"all\"", "[\"nroth\"]",
         "boundary[0].sides[0]: unknown side \"nroth\"; did you mean \"north\"?"},
        {"\"all\"", "[\"w0\"]", "a 2D patch has no side \"w0\""},
        {R"("sides": "all")", R"("where": "x < -1")",
         "boundary[0].where: this holds throughout no side"},
        {R"("sides": "all")", R"("where": "x > 0.9")", "the same sides in every case"},
    }));
    const Scratch scratch;
    const auto file = scratch.write("plate.json", edited(from, to));
    const std::string error =
        input_error_of([&] { check_run({load_config(file), file.string()}, best_backend()); });
    CHECK_THAT(error,
               Catch::Matchers::StartsWith(file.string() + ": ") && ContainsSubstring(message));
}

TEST_CASE("config: overrides reach into objects and lists") {
    const Scratch scratch;
    const Config config =
        load_config(scratch.write("plate.json", plate),
                    {"training.max_time=1h30m", "space.elements=[4, 5]", "parameters.k[1]=7",
                     "boundary.0.dirichlet=2*pi", "space.degree=null"});
    CHECK(config.training.max_seconds == 5400);
    CHECK(config.problem.resolution.elements == std::vector{4, 5});
    CHECK(config.problem.resolution.degree == std::vector{3, 3});
    CHECK(config.problem.parameters[1].high == 7);
    CHECK(config.problem.constraints[0].value.constant() > 6.28);
}

TEST_CASE("config: a geometry file is found beside the config, and a missing one is named") {
    const Scratch scratch;
    const auto file = scratch.write(
        "deep/rod.json", R"({"geometry": {"file": "cad/rod.txt"}, "pde": {"type": "poisson"}})");
    CHECK_THAT(input_error_of([&] { load_config(file); }),
               ContainsSubstring("rod.json: geometry.file: ") &&
                   ContainsSubstring("cad/rod.txt: cannot read"));
    scratch.write("deep/cad/rod.txt", "1 1\r\n1\r\n2\r\n0 0 1 1\r\n0 5\r\n1 1\r\n");
    CHECK(read_config(load_config(file).source).problem.geometry.patches[0].points[1].is(5));
}

TEST_CASE("config: the files of all patterns count towards their limit") {
    const Scratch scratch;
    for (int i = 0; i < 101; ++i) {
        std::ofstream(scratch.path() / fmt::format("{}.xml", i));
    }
    // Only the last of them passes the limit.
    const std::vector<std::string> patterns(limits::shape_files / 101 + 1, scratch.path());
    const auto file =
        scratch.write("family.json", Json{{"geometry", {{"files", patterns}}}}.dump());
    CHECK_THAT(input_error_of([&] { load_config_source(file); }),
               ContainsSubstring("geometry.files: 100091 files; the limit is 100000"));
    CHECK_THAT(input_error_of([&] { files_named(patterns); }), ContainsSubstring("100091 files"));
}

TEST_CASE("config: damaged text gives an input error or a config, and nothing else") {
    Random random(1);
    int refused = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        std::string text(plate);
        const std::string_view letters = "\"[]{},:0-9.ex/\\ ";
        text.replace(random.integer(0, count(text) - 1), random.integer(0, 3), 1,
                     letters[random.integer(0, count(letters) - 1)]);
        refused += input_error_of([&] { read_config(parse_config(text)); }) == "(no error)" ? 0 : 1;
    }
    CHECK(refused > 1000);
}

TEST_CASE("config: a time may be written as Slurm does") {
    const auto seconds = [](const std::string& time) {
        return training_of(parse_config(R"({"training": {"max_time": ")" + time + "\"}}"))
            .max_seconds;
    };
    CHECK(seconds("4:00") == 240);
    CHECK(seconds("1-00:00:00") == 86400);
    CHECK(seconds("2-01:30:05") == 178205);
    CHECK(seconds("1e-3") == 1e-3);
}

} // namespace iganet::test::config_test
