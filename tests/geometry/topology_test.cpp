#include "iganet/base/text.h"
#include "iganet/check/case_checker.h"
#include "support/manufactured.h"
#include "support/patchwork.h"
#include "support/shell.h"

namespace iganet::test::topology_test {
namespace {

/// The unit square, and further patches.
std::string beside_square(const std::string& patches, const std::string& keys = "",
                          const std::string& sections = "") {
    return fmt::format(R"json({{"geometry": {{"patches": [{{"box": [[0, 1], [0, 1]]}}, {}]{}}},
        "pde": {{"type": "poisson", "reaction": 1, "source": "x"}}, "space": {{"elements": 4}}{}}})json",
                       patches, keys, sections);
}

} // namespace

TEST_CASE("topology: what cannot be joined is refused, naming the patches") {
    const auto [patches, message] = GENERATE(table<std::string, std::string>({
        {R"({"box": [[1.0001, 2], [0, 1]]})",
         "a gap of 0.0001 between side u1 of patch 0 and patch 1"},
        {R"({"box": [[1.3, 2], [0, 1]]})", "nothing joins patch 0 to patch 1"},
        {R"({"box": [[1, 2], [1, 2]]})", "nothing joins patch 0 to patch 1"},
        {R"({"box": [[0.999, 2], [0, 1]]})", "patch 0 and patch 1 overlap"},
        {R"({"box": [[0.4, 0.6], [0.4, 0.6]]})", "patch 1 and patch 0 overlap"},
        {R"({"box": [[0, 1], [1, 0]]})", "patch 0 and patch 1 overlap"},
        // Only boxes are cut at their T-junctions.
        {R"({"box": [[1, 2], [0, 0.5]]},
            {"degree": 1, "knots": [[0, 0, 1, 1], [0, 0, 1, 1]], "points": [[1, 0.5], [2, 0.5], [1, 1], [2, 1]]})",
         "side u1 of patch 0 touches patch 1"},
        {R"({"degree": 1, "knots": [[0, 0, 1, 1], [0, 0, 1, 1]], "points": [[1, 0.45], [2, 0.45], [1, 0.5], [2, 0.5]]})",
         "T-junction"},
        {R"({"degree": [1, 2], "knots": [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1]], "points": [[1, 0], [2, 0], [1, 0.3], [2, 0.3], [1, 1], [2, 1]]})",
         "both run alike"},
        // The others still hold it all together.
        {R"({"box": [[0, 1], [1, 2]]}, {"box": [[1, 2], [1, 2]]},
            {"degree": 1, "knots": [[0, 0, 1, 1], [0, 0, 1, 1]], "points": [[1.01, 0], [2, 0], [1, 1], [2, 1]]})",
         "between side u1 of patch 0 and patch 3"},
        {R"({"box": [[1, 2], [0, 1], [0, 1]]})", "patches[1]: this patch has 3 directions"},
    }));
    CHECK_THAT(input_error_of([&] { read_config(parse_config(beside_square(patches))); }),
               ContainsSubstring(message));
}

TEST_CASE("topology: a slit excuses the gap that it faces, and no other") {
    const std::string patches = R"({"box": [[1, 2], [0, 1]]}, {"box": [[2.5, 3], [0, 1]]})";
    CHECK_THAT(input_error_of([&] {
                   read_config(parse_config(beside_square(patches, R"(, "slits": "0:u1")")));
               }),
               ContainsSubstring("nothing joins patch 1 to patch 2"));
    CHECK_NOTHROW(
        read_config(parse_config(beside_square(patches, R"(, "slits": ["0:u1", "2:u0"])"))));
}

TEST_CASE("topology: faces that meet in part are refused in 3D too") {
    Json geometry;
    geometry["patches"][0] = Json::parse(R"({"box": [[0, 1], [0, 1], [0, 1]]})");
    geometry["patches"][1] =
        Json::parse(R"({"degree": 1, "knots": [[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1]],
        "points": [[1, 0, 0], [2, 0, 0], [1, 1, 0], [2, 1, 0], [1, 0, 0.5], [2, 0, 0.5], [1, 1, 0.5], [2, 1, 0.5]]})");
    CHECK_THAT(input_error_of([&] {
                   read_config(parse_config(config_on(geometry, R"("pde": {"type": "poisson"})")));
               }),
               ContainsSubstring("T-junction"));
}

TEST_CASE("topology: rounding does not part patches, in any unit, and a slit does") {
    const double unit = GENERATE(1e-6, 1.0, 1e5);
    const auto jump = [&](const std::string& keys) {
        const State rows = solve_config(
            replace_all(
                beside_square(
                    R"({"box": [[1.000001, 2], [0, 1]]})",
                    fmt::format(R"(, "map": "{}*[x, y]"{})", unit, keys),
                    R"(, "boundary": [{"sides": "0:u0", "dirichlet": 1}, {"sides": "1:u1", "dirichlet": 0}])"),
                R"(, "reaction": 1, "source": "x")", ""),
            2);
        return (rows.at("grid/u")[0][1] - rows.at("grid/u")[0][4]).item<double>();
    };
    CHECK(jump("") == 0);
    CHECK_THAT(jump(R"(, "slits": "0:u1")"), WithinAbs(1, 1e-10));
}

TEST_CASE("topology: a crack that opens for some parameters is refused, with their values") {
    const Config config = read_config(parse_config(beside_square(
        R"({"box": [["1 + a", 2], [0, 1]]})", "", R"(, "parameters": {"a": [-0.1, 0.1]})")));
    CHECK_THAT(input_error_of([&] {
                   CaseChecker(Discretisation(config.problem, best_backend())).check_family();
               }),
               ContainsSubstring("side u1 of patch 0 and side u0 of patch 1") &&
                   ContainsSubstring("for a = -0.1"));
}

TEST_CASE("topology: a side must be named with its patch, and be an outer one") {
    const auto [sides, message] =
        GENERATE(table<std::string, std::string>({{"west", "name the patch, as in \"0:u0\""},
                                                  {"0:u1", "side 0:u1 is joined to side 1:u0"},
                                                  {"2:u1", "the numbers run from 0 to 1"}}));
    CHECK_THAT(
        input_error_of([&] {
            read_config(parse_config(beside_square(
                R"({"box": [[1, 2], [0, 1]]})", "",
                fmt::format(R"(, "boundary": [{{"sides": "{}", "dirichlet": 0}}])", sides))));
        }),
        ContainsSubstring(message));
}

TEST_CASE("topology: a check shows the sides before the config is whole") {
    Shell shell;
    shell.write("part.xml",
                as_gismo({{"patches",
                           {creased_box({1, 1}),
                            Json::parse(R"({"degree": [1, 1], "knots": [[0, 0, 1, 1], [0, 0, 1, 1]],
        "points": [[1, 0], [2, 1], [1, 1], [2, 2]]})")}}},
                         4, R"(<MultiPatch><boundary name="outlet">5 2</boundary></MultiPatch>)"));
    shell.write("bare.json", R"({"geometry": {"file": "part.xml"}})");
    shell.write(
        "wrong.json",
        R"({"geometry": {"file": "part.xml"}, "pde": {"type": "poisson"}, "boundary": [{"sides": "u0", "dirichlet": 0}]})");
    const auto [arguments, status] = GENERATE(table<std::string, int>(
        {{"--geometry part.xml", 0}, {"--config bare.json", 0}, {"--config wrong.json", 2}}));
    CHECK(shell.run("iganet-train --check " + arguments) == status);
    CHECK_THAT(shell.printed, ContainsSubstring("2 patches in 2D, 1 interface, 6 outer sides") &&
                                  ContainsSubstring("4:u1      5:u0") &&
                                  ContainsSubstring("5:u1      (2, 1) to (2, 2)  in \"outlet\"") &&
                                  ContainsSubstring("worst Jacobian  0.707 in patch 5"));
}

TEST_CASE("topology: every public sample file is solved at the order of its space") {
    const char* folder = std::getenv("IGANET_GEOMETRY_SAMPLES");
    if (folder == nullptr) {
        SKIP("IGANET_GEOMETRY_SAMPLES names no folder of G+Smo and GeoPDEs files");
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.path().extension() != ".xml" && entry.path().extension() != ".txt") {
            continue;
        }
        CAPTURE(entry.path());
        const ConfigSource source = load_config_source({}, {}, {entry.path()});
        if (source.geometry_file.find("HBSpline") != std::string::npos) {
            continue;
        }
        // A harmonic function, whose own flux is taken away so that it serves on a surface too.
        const std::string json =
            R"json({"geometry": {"file": "sample"}, "space": {"degree": 2, "elements": "N"}, "define": {"w": "exp(x/8)*cos(y/8)"},
            "pde": {"fields": {"u": "scalar"}, "equations": ["-div(grad(u) - grad(w)) = 0"]}, "exact": "w", "boundary": [{"sides": "all", "dirichlet": "w"}]})json";
        const auto error = [&](int elements) {
            const Config config =
                read_config(parse_config(with_elements(json, elements), source.geometry_file));
            return number_in(solve_config(config), "true_error");
        };
        CHECK(error(12) > 6 * error(24));
    }
}

} // namespace iganet::test::topology_test
