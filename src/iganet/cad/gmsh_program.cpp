#include "iganet/cad/gmsh_program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/cad/mesh_limits.h"

namespace iganet {
namespace {

/// The stand-in of scripts/run installs Gmsh on its first call.
constexpr int installation_seconds = 1800;
constexpr auto polling_interval = std::chrono::milliseconds(5);

[[noreturn]] void lacks_gmsh(std::string_view cause) {
    throw InputError(fmt::format(
        "STEP and IGES files need the program gmsh, which {}. scripts/run installs it when it is "
        "needed; or run \"conda install -c conda-forge gmsh\", and put it on the PATH or name it "
        "in "
        "IGANET_GMSH; or mesh the part elsewhere and give the .msh file",
        cause));
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    for (std::string& text : texts) {
        pointers.push_back(text.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

/// Gmsh's options in the user's home would change the mesh.
std::vector<std::string> environment_in(const std::filesystem::path& home) {
    std::vector<std::string> variables = {"GMSH_HOME=" + home.string()};
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (!std::string_view(*variable).starts_with("GMSH_HOME=")) {
            variables.emplace_back(*variable);
        }
    }
    return variables;
}

} // namespace

GmshProgram::GmshProgram() {
    if (execute({"--version"}, installation_seconds, false) != 0) {
        lacks_gmsh("does not run");
    }
    version_ = trim(read("log")).substr(0, 20);
    stopwatch_ = {};
}

void GmshProgram::write(const char* name, std::string_view content) const {
    write_file(folder_.path / name, content);
}

std::string GmshProgram::read(const char* name) const { return bytes_in(folder_.path / name); }

bool GmshProgram::has_time() const { return stopwatch_.seconds() < limits::gmsh_seconds; }

void GmshProgram::run(std::string_view script) const {
    write("script.geo", script);
    const int status = execute(
        {absolute(folder_.path / "script.geo").string(), "-parse_and_exit", "-nt", "1", "-v", "1"},
        limits::gmsh_seconds - stopwatch_.seconds(), true);
    if (!has_time()) {
        throw InputError(fmt::format("Gmsh has not finished within the limit of {} s; raise "
                                     "geometry.mesh_size, or mesh the part yourself",
                                     limits::gmsh_seconds));
    }
    const std::string log = read("log");
    for (const std::string_view line : split(log, '\n')) {
        if (line.starts_with("Error")) {
            const std::string message =
                replace_all(std::string(trim(line.substr(line.find(':') + 1))),
                            folder_.path.string() + "/", "");
            throw InputError(fmt::format("Gmsh fails on it: {}", message.substr(0, 300)));
        }
    }
    if (status != 0) {
        throw InputError(WIFSIGNALED(status)
                             ? fmt::format("Gmsh ends on it with signal {}", WTERMSIG(status))
                             : fmt::format("Gmsh ends on it with status {}", WEXITSTATUS(status)));
    }
}

int GmshProgram::execute(std::vector<std::string> arguments, double seconds,
                         bool keeps_errors) const {
    const char* named = std::getenv("IGANET_GMSH");
    arguments.insert(arguments.begin(), named != nullptr && *named != '\0' ? named : "gmsh");
    std::vector<std::string> variables = environment_in(folder_.path);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, (folder_.path / "log").c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (keeps_errors) {
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    }
    // The programs block the signals that they wait for, and Ctrl-C must reach Gmsh too.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t process = 0;
    const int error = posix_spawnp(&process, arguments.front().c_str(), &files, &attributes,
                                   pointers_to(arguments).data(), pointers_to(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        lacks_gmsh(error == ENOENT ? "is not found"
                                   : fmt::format("does not start ({})",
                                                 std::generic_category().message(error)));
    }

    const Stopwatch running;
    int status = 0;
    while (waitpid(process, &status, WNOHANG) == 0) {
        if (running.seconds() > seconds) {
            kill(process, SIGKILL);
        }
        std::this_thread::sleep_for(polling_interval);
    }
    return status;
}

} // namespace iganet
