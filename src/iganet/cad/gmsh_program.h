#pragma once

#include <string>
#include <vector>

#include "iganet/base/scratch_folder.h"
#include "iganet/base/stopwatch.h"

namespace iganet {

/// The program `gmsh`, or the one that IGANET_GMSH names, at work in a folder of its own.
class GmshProgram {
public:
    /// Throws an InputError that says how to get the program, if it does not run.
    GmshProgram();

    [[nodiscard]] const std::string& version() const { return version_; }

    void write(const char* name, std::string_view content) const;
    [[nodiscard]] std::string read(const char* name) const;

    /// A script can run any command, so nothing of a user's may be in it. Throws an InputError with
    /// Gmsh's first error, or once the time for all runs is over.
    void run(std::string_view script) const;
    [[nodiscard]] bool has_time() const;

private:
    /// Its status as from waitpid(). What it prints goes to the file "log", but for its errors
    /// unless `keeps_errors`.
    [[nodiscard]] int execute(std::vector<std::string> arguments, double seconds,
                              bool keeps_errors) const;

    ScratchFolder folder_;
    std::string version_;
    Stopwatch stopwatch_;
};

} // namespace iganet
