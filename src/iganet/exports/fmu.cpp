#include "iganet/exports/formats.h"

#include <cstdlib>
#include <spawn.h>
#include <unistd.h>
#include <zip.h>

#include <fmt/ranges.h>
#include <sys/wait.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/scratch_folder.h"
#include "iganet/exports/fmi_description.h"
#include "iganet/exports/fmi_sources.h"

namespace iganet {
namespace {

#ifdef __aarch64__
constexpr const char* fmi3_platform = "aarch64-linux";
#else
constexpr const char* fmi3_platform = "x86_64-linux";
#endif

/// From model.c to model.so.
void compile(const std::filesystem::path& folder) {
    std::array<std::string, 4> words = {
        "sh", "-c",
        R"(${CC:-cc} -std=c99 -O2 -fPIC -shared -s -o "$0/model.so" "$0/model.c" -lm >"$0/log" 2>&1)",
        folder.string()};
    std::array<char*, 5> arguments = {words[0].data(), words[1].data(), words[2].data(),
                                      words[3].data(), nullptr};
    pid_t process = 0;
    int status = -1;
    if (posix_spawn(&process, "/bin/sh", nullptr, nullptr, arguments.data(), environ) != 0 ||
        waitpid(process, &status, 0) < 0 || status != 0) {
        throw RunError("the binary of an FMU needs a C compiler, as cc or in the variable CC, and "
                       "that has failed:\n" +
                       bytes_in(folder / "log"));
    }
}

void write_zip(const std::filesystem::path& path,
               const std::map<std::string, std::string>& members) {
    zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
    bool is_sound = archive != nullptr;
    for (const auto& [name, bytes] : members) {
        zip_source_t* const source =
            is_sound ? zip_source_buffer(archive, bytes.data(), bytes.size(), 0) : nullptr;
        is_sound =
            source != nullptr && zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8) >= 0;
    }
    if (!is_sound || zip_close(archive) != 0) {
        const std::string cause =
            archive != nullptr ? zip_strerror(archive) : "it cannot be opened";
        zip_discard(archive);
        cannot_write(path, cause);
    }
}

} // namespace

std::string fmu_file(const ExportedModel& model, const std::string& name, int fmi_version) {
    const auto [header, core] = c_files(model, name);
    const std::string token =
        fmt::format("{{iganet-{:016x}}}", std::hash<std::string>()(header + core));
    std::vector<double> starts;
    for (const Parameter& parameter : model.parameters) {
        starts.push_back(parameter.at(0.5));
    }
    const std::string source =
        fmt::format("{0}\n{1}\n#define MODEL(name) {2}_##name\nenum {{ parameter_count = {3}, "
                    "quantity_count = {4} }};\n"
                    "static const char model_token[] = \"{5}\";\nstatic const double "
                    "start_values[] = {{{6:.17g}}};\n\n{7}\n{8}",
                    header, core, name, model.parameters.size(), model.names.size(), token,
                    fmt::join(starts, ", "), fmi_source("instance.c"),
                    fmi_source(fmt::format("fmi{}.c", fmi_version)));

    const ScratchFolder folder;
    write_file(folder.path / "model.c", source);
    compile(folder.path);
    std::map<std::string, std::string> members = {
        {"modelDescription.xml", model_description(model, name, token, fmi_version)},
        {"sources/" + name + ".c", source},
        {fmt::format("binaries/{}/{}.so", fmi_version == 3 ? fmi3_platform : "linux64", name),
         bytes_in(folder.path / "model.so")}};
    if (fmi_version == 3) {
        members["sources/buildDescription.xml"] = build_description(name);
    }
    write_zip(folder.path / "model.fmu", members);
    return bytes_in(folder.path / "model.fmu");
}

} // namespace iganet
