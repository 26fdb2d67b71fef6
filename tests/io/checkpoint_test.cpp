#include "iganet/io/checkpoint.h"

#include <fstream>

#include "iganet/base/error.h"
#include "iganet/base/launcher.h"
#include "iganet/io/hdf5.h"
#include "iganet/query/trained_model.h"
#include "support/shell.h"

namespace iganet::test::checkpoint_test {
namespace {

namespace fs = std::filesystem;

fs::path fixture(const std::string& name) {
    return fs::path(IGANET_SOURCE_DIR) / "tests/formats" / name;
}

/// A copy of the checkpoint of version 1, changed by `edit`.
void write_edited(const fs::path& path, const std::function<void(HighFive::File&)>& edit) {
    fs::create_directories(path.parent_path());
    fs::copy_file(fixture("checkpoint_1.h5"), path);
    fs::permissions(path, fs::perms::owner_write, fs::perm_options::add);
    HighFive::File file(path.string(), HighFive::File::ReadWrite);
    edit(file);
}

void replace_dataset(HighFive::File& file, const std::string& name, const at::Tensor& tensor) {
    file.unlink(name);
    write_tensor(file, name, tensor);
}

} // namespace

TEST_CASE("checkpoint: one of format version 1 gives its answers, and resumes") {
    Shell shell;
    REQUIRE(
        shell.run(fmt::format("mkdir run && cp '{}' run/checkpoint.h5 && cp '{}' then.h5 && "
                              "cp '{}' '{}' .",
                              fixture("checkpoint_1.h5").string(), fixture("results_1.h5").string(),
                              fixture("plate.json").string(), fixture("cases.csv").string())) == 0);
    REQUIRE(shell.run("iganet-infer run --cases cases.csv --grid 3 --output now.h5") == 0);
    CHECK(mismatch(shell.dataset("now.h5", "quantities/heat"),
                   to_tensor(std::vector{1.626904, 2.675666}, {2}, at::kDouble)) < 3e-6);
    for (const char* name : {"parameters/L", "parameters/q", "quantities/heat", "grid/x", "grid/u",
                             "spline/fields/u/patch_0/coefficients",
                             "spline/fields/u/patch_0/knots_1", "spline/fields/u/patch_0/degree",
                             "spline/geometry/patch_0/points", "spline/geometry/patch_0/weights"}) {
        CAPTURE(name);
        CHECK(mismatch(shell.dataset("now.h5", name), shell.dataset("then.h5", name)) < 3e-6);
    }
    // The solution is q x (2 L - x) / 2, which the space holds.
    const at::Tensor exact = shell.dataset("then.h5", "parameters/q") *
                             shell.dataset("then.h5", "parameters/L").pow(3) / 3;
    CHECK(mismatch(shell.dataset("then.h5", "quantities/heat"), exact) <
          2 * shell.dataset("then.h5", "error_estimate").max().item<double>());

    REQUIRE(shell.run(
                "chmod u+w run/* && iganet-train --config plate.json --output run --resume") == 0);
    CHECK_THAT(shell.printed, ContainsSubstring("from step 300"));
    CHECK(shell.figure("run", "steps") == 400);
    CHECK(shell.figure("run", "validation_mean_error") < 5e-3);
}

TEST_CASE("checkpoint: a file that is cut short, no checkpoint or from the future is refused") {
    Shell shell;
    REQUIRE(shell.run(
                "iganet-train --config rod.json && head -c 9000 runs/rod/checkpoint.h5 > cut.h5") ==
            0);
    CHECK(shell.run("iganet-infer cut.h5") == 2);
    CHECK(shell.run("iganet-infer runs/rod/solution.h5") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("holds no model"));
    write_hdf5(shell.path() / "future.h5", checkpoint_format_version + 1, [](HighFive::File&) {});
    CHECK(shell.run("iganet-infer future.h5") == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("format_version is 2"));
}

TEST_CASE("checkpoint: with any byte changed or cut off, it is refused or reads as before") {
    const Scratch folder;
    const fs::path path = folder.path() / "checkpoint.h5";
    const Checkpoint whole = load_checkpoint(fixture("checkpoint_1.h5"));
    save_checkpoint(path, whole);
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    const std::string bytes = content.str();
    const auto stride = static_cast<int>(environment_number("IGANET_TEST_STRIDE").value_or(61));
    Random random(3);
    int refused = 0;
    for (std::size_t place = 0; place < bytes.size(); place += stride) {
        std::string damaged =
            bytes.substr(0, random.integer(0, 19) == 0 ? place + 1 : bytes.size());
        damaged[place] = static_cast<char>(damaged[place] ^ random.integer(1, 255));
        try {
            const Checkpoint read = load_checkpoint(folder.write("checkpoint.h5", damaged));
            CAPTURE(place);
            REQUIRE(read.step == whole.step);
            REQUIRE(*read.config.json == *whole.config.json);
            REQUIRE(std::ranges::equal(read.state, whole.state, [](const auto& a, const auto& b) {
                return a.first == b.first && a.second.equal(b.second);
            }));
        } catch (const InputError&) {
            ++refused;
        }
    }
    CHECK(refused > std::ssize(bytes) / stride / 2);
}

TEST_CASE("checkpoint: links, data in other files and wrong shapes or numbers are refused") {
    using File = HighFive::File;
    const std::string other = fixture("checkpoint_1.h5").string();
    const auto elsewhere = [&](File& file, const std::function<void(hid_t, hid_t)>& place) {
        const HighFive::DataSpace space = file.getDataSet("model/output").getSpace();
        file.unlink("model/output");
        const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
        place(properties, space.getId());
        H5Dclose(H5Dcreate2(file.getId(), "model/output", H5T_NATIVE_FLOAT, space.getId(),
                            H5P_DEFAULT, properties, H5P_DEFAULT));
        H5Pclose(properties);
    };
    const std::vector<std::pair<std::string, std::function<void(File&)>>> faults = {
        {"/model is a link",
         [&](File& file) {
             file.unlink("model");
             file.createExternalLink("model", other, "/model");
         }},
        {"/model/again is a link",
         [](File& file) { file.createSoftLink("model/again", "/model"); }},
        {"is a link",
         [](File& file) { file.createHardLink("model/loop", file.getGroup("model")); }},
        {"/model/output lies in another file",
         [&](File& file) {
             elsewhere(file,
                       [&](hid_t list, hid_t) { H5Pset_external(list, other.c_str(), 0, 100000); });
         }},
        {"/model/output lies in another file",
         [&](File& file) {
             elsewhere(file, [&](hid_t list, hid_t space) {
                 H5Pset_virtual(list, space, other.c_str(), "/model/output", space);
             });
         }},
        {"/model/output was never written",
         [&](File& file) { elsewhere(file, [](hid_t, hid_t) {}); }},
        {"/model/text does not hold numbers",
         [](File& file) { file.createDataSet("model/text", std::string("1")); }},
        {"/model/input has the shape [3]",
         [](File& file) { replace_dataset(file, "model/input", at::ones({3})); }},
        {"/model/input is not finite",
         [](File& file) {
             replace_dataset(file, "model/input", read_tensor(file.getDataSet("model/input")) / 0);
         }},
        {"/scaling/", [](File& file) { file.unlink("scaling"); }}};
    for (const auto& [message, edit] : faults) {
        const Scratch folder;
        write_edited(folder.path() / "checkpoint.h5", edit);
        CHECK_THAT(input_error_of([&] { load_model(folder.path(), best_backend()); }),
                   ContainsSubstring(message));
    }
}

TEST_CASE("checkpoint: a run does not resume from numbers that it cannot have had") {
    const auto [name, size, message] = GENERATE(table<std::string, int, std::string>({
        {"training/correction_steps", 1, "/training/correction_steps cannot be -1"},
        {"optimizer/output/rows/basis", 2, "/optimizer/output/rows/basis has the shape [2]"},
    }));
    Shell shell;
    write_edited(shell.path() / "run/checkpoint.h5", [&](HighFive::File& file) {
        replace_dataset(file, name, at::full({size}, -1.0));
    });
    CHECK(shell.run(fmt::format("iganet-train --config '{}' --output run --resume",
                                fixture("plate.json").string())) == 2);
    CHECK_THAT(shell.printed, ContainsSubstring("run/checkpoint.h5") && ContainsSubstring(message));
}

} // namespace iganet::test::checkpoint_test
