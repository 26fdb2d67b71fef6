#include "iganet/io/checkpoint.h"
#include "iganet/io/hdf5.h"
#include "support/shell.h"

namespace iganet::test::formats_test {
namespace {

/// With the files that the release of format version 1 has written.
class Released : public Shell {
public:
    Released() {
        REQUIRE(run("cp -r '" IGANET_SOURCE_DIR "/tests/formats/1/.' . && chmod -R u+w .") == 0);
    }

    /// Each dataset of `then` must be in `now`, and the same but for what depends on the solver.
    void check_same_results(const std::string& now, const std::string& then, double slack) const {
        std::vector<std::string> names;
        read_hdf5(path() / then, 1,
                  [&](const HighFive::File& file) { list(file.getGroup("/"), "", names); });
        REQUIRE(std::ranges::count(names, "quantities/total") == 1);
        for (const std::string& name : names) {
            CAPTURE(name);
            if (name == "error_estimate") {
                // A better estimate is no break, but both are of the same error.
                CHECK(mismatch(dataset(now, name), dataset(then, name)) < 0.2);
            } else if (name != "shapes/files" &&
                       !name.starts_with("statistics/total/sensitivity")) {
                CHECK(mismatch(dataset(now, name), dataset(then, name)) <= slack);
            }
        }
    }

private:
    static void list(const HighFive::Group& group, const std::string& prefix,
                     std::vector<std::string>& names) {
        for (const std::string& name : group.listObjectNames()) {
            if (group.getObjectType(name) == HighFive::ObjectType::Group) {
                list(group.getGroup(name), prefix + name + "/", names);
            } else {
                names.push_back(prefix + name);
            }
        }
    }
};

} // namespace

TEST_CASE("formats: each model of version 1 gives the answers of its release, and trains on") {
    const std::string name =
        GENERATE("perceptron_flow", "perceptron_ode", "perceptron_patches", "unet_flow",
                 "unet_function", "unet_nonlinear", "unet_ode", "unet_patches", "unet_shapes",
                 "unet_time", "unet_unsteady_flow");
    CAPTURE(name);
    Released shell;
    const char* cases =
        name == "unet_shapes" ? "--geometry unseen.xml shapes/cushion0.xml" : "--sample 3";
    REQUIRE(shell.run(
                fmt::format("iganet-infer {}_checkpoint.h5 {} --output now.h5", name, cases)) == 0);
    // The U-Nets are in float64, so that the least change to their input step shows.
    shell.check_same_results("now.h5", name + "_results.h5",
                             name.starts_with("unet") ? 1e-9 : 1e-5);

    REQUIRE(
        shell.run(fmt::format("mkdir run && cp {0}_checkpoint.h5 run/checkpoint.h5 && "
                              "iganet-train --config {0}.json --output run --resume --steps 310",
                              name)) == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("from step 300"));
    const auto released = shell.dataset(name + "_results.h5", "error_estimate");
    CHECK(shell.figure("run", "validation_median_error") < 3 * released.max().item<double>());
}

TEST_CASE("formats: a half-finished run of version 1 ends as its release would have ended it") {
    Released shell;
    REQUIRE(shell.run("iganet-infer half_finished_checkpoint.h5 --sample 3 --output half.h5") == 0);
    shell.check_same_results("half.h5", "half_finished_results.h5", 1e-5);
    REQUIRE(shell.run("mkdir run && cp half_finished_checkpoint.h5 run/checkpoint.h5 && "
                      "iganet-train --config half_finished.json --output run --resume && "
                      "iganet-infer run --sample 3 --output whole.h5") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("from step 100"));
    // A hundred steps in float32 spread the rounding of another machine.
    const std::string answers = "spline/fields/u/patch_0/coefficients";
    const at::Tensor expected = shell.dataset("half_finished_resumed_results.h5", answers);
    CHECK(mismatch(shell.dataset("whole.h5", answers), expected) <
          0.02 * mismatch(shell.dataset("half.h5", answers), expected));
    CHECK(shell.dataset("run/checkpoint.h5", "scaling/input_step").item<double>() == 1);
}

TEST_CASE("formats: a U-Net whose input step this release does not know is refused") {
    const auto [version, message] = GENERATE(table<double, std::string>(
        {{latest_input_step + 1, "use a later one"}, {0.5, "/scaling/input_step is no version"}}));
    Released shell;
    Checkpoint checkpoint = load_checkpoint(shell.path() / "half_finished_checkpoint.h5");
    checkpoint.state.at("scaling/input_step").fill_(version);
    create_directory(shell.path() / "run");
    save_checkpoint(shell.path() / "run/checkpoint.h5", checkpoint);
    for (const char* command :
         {"iganet-infer run", "iganet-train --config half_finished.json --output run --resume"}) {
        CHECK(shell.run(command) == 2);
        CHECK_THAT(shell.printed,
                   ContainsSubstring("run/checkpoint.h5") && ContainsSubstring(message));
    }
}

} // namespace iganet::test::formats_test
