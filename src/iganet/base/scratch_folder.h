#pragma once

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "iganet/base/files.h"

namespace iganet {

/// A new temporary folder, which goes with all that is in it.
struct ScratchFolder {
    ScratchFolder() {
        std::string pattern = (std::filesystem::temp_directory_path() / "iganet-XXXXXX").string();
        if (mkdtemp(pattern.data()) == nullptr) {
            cannot_write(pattern, std::generic_category().message(errno));
        }
        path = pattern;
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path path;
};

/// What another program has left in such a folder; nothing if it has not made the file.
inline std::string bytes_in(const std::filesystem::path& path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

} // namespace iganet
