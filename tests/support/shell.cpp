#include "support/shell.h"

#include <sys/wait.h>

#include "iganet/base/files.h"
#include "iganet/io/hdf5.h"

namespace iganet::test {

Shell::Shell() {
    write("rod.json", R"json({"parameters": {"L": [1, 2], "q": [1, 3], "k": 2},
    "geometry": {"box": [[0, "L"]]}, "space": {"degree": 2, "elements": 4},
    "pde": {"type": "poisson", "diffusion": "k", "source": "q"}, "boundary": [{"sides": "all", "dirichlet": 0}],
    "quantities": {"peak": {"max": "u"}}, "model": {"width": 16}, "training": {"steps": 100, "batch": 16}})json");
}

int Shell::run(const std::string& command) {
    const std::string line =
        fmt::format("cd '{}' && unset IGANET_LAUNCHER && PATH='{}':$PATH && ({}) >printed 2>&1",
                    path().string(), IGANET_PROGRAM_DIR, command);
    const int status = std::system(line.c_str()); // NOLINT(bugprone-command-processor)
    printed = read_text(path() / "printed");
    UNSCOPED_INFO(command << "\n" << printed);
    return WEXITSTATUS(status);
}

at::Tensor Shell::dataset(const std::string& file, const std::string& name) const {
    at::Tensor tensor;
    read_hdf5(path() / file, 1,
              [&](const HighFive::File& opened) { tensor = read_tensor(opened.getDataSet(name)); });
    return tensor;
}

bool Shell::has_dataset(const std::string& file, const std::string& name) const {
    bool found = false;
    read_hdf5(path() / file, 1, [&](const HighFive::File& opened) { found = opened.exist(name); });
    return found;
}

Json Shell::summary(const std::string& run) const {
    return parse_json(read_text(path() / run / "summary.json"));
}

std::string shipped(const std::string& name) {
    return fmt::format("{}/configs/{}.json", IGANET_SOURCE_DIR, name);
}

} // namespace iganet::test
