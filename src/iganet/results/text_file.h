#pragma once

#include <cerrno>
#include <fstream>
#include <system_error>

#include "iganet/base/files.h"

namespace iganet {

/// Throws a std::system_error if a write has failed, so that a long run ends at once.
inline void check_stream(const std::ostream& stream) {
    if (!stream) {
        throw std::system_error(errno != 0 ? errno : EIO, std::generic_category());
    }
}

/// replace_file() for text that is written bit by bit.
inline void write_text_file(const std::filesystem::path& path,
                            const std::function<void(std::ostream&)>& write) {
    replace_file(path, [&](const std::filesystem::path& part) {
        std::ofstream stream(part, std::ios::binary);
        check_stream(stream);
        write(stream);
        stream.close();
        check_stream(stream);
    });
}

} // namespace iganet
