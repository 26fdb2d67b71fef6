#include "iganet/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

void append_utf8(std::string& text, std::uint32_t code) {
    if (code < 0x80) {
        text += static_cast<char>(code);
        return;
    }
    constexpr std::array<unsigned, 4> lead = {0, 0xc0, 0xe0, 0xf0};
    const unsigned tail = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    text += static_cast<char>(lead[tail] | (code >> (6 * tail)));
    for (unsigned i = tail; i-- > 0;) {
        text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3fU));
    }
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto unit = [&](std::size_t i) {
        const unsigned high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
        return (high << 8U) | static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    };
    std::string text;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
        std::uint32_t code = unit(i);
        if ((code & 0xfc00U) == 0xd800U && i + 3 < bytes.size()) {
            i += 2;
            code = 0x10000U + ((code & 0x3ffU) << 10U) + (unit(i) & 0x3ffU);
        }
        append_utf8(text, code);
    }
    return text;
}

std::string to_utf8(std::string bytes) {
    if (bytes.size() >= 2) {
        const bool big_endian = bytes.starts_with("\xfe\xff") || bytes[0] == '\0';
        if (big_endian || bytes.starts_with("\xff\xfe") || bytes[1] == '\0') {
            return from_utf16(bytes, big_endian);
        }
    }
    if (is_utf8(bytes)) {
        return bytes;
    }
    std::string text;
    for (const unsigned char byte : bytes) {
        append_utf8(text, byte);
    }
    return text;
}

fs::path beside(const fs::path& path) { return fmt::format("{}.{}.part", path.string(), getpid()); }

void write_bytes(const fs::path& path, std::string_view content) {
    std::ofstream stream(path, std::ios::binary);
    stream << content;
    stream.close();
    if (!stream) {
        throw_errno();
    }
}

void flush_to_disk(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        throw_errno();
    }
    // Some file systems cannot flush a folder, and say so with EINVAL.
    const int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    if (error != 0) {
        throw std::system_error(error, std::generic_category());
    }
}

[[noreturn]] void cannot_write(const fs::path& path, std::string_view cause) {
    throw RunError(fmt::format("{}: cannot write: {}", path.string(), cause));
}

} // namespace

void require_readable(const fs::path& path) {
    if (access(path.c_str(), R_OK) != 0) {
        throw InputError(fmt::format("{}: cannot read: {}", path.string(),
                                     std::generic_category().message(errno)));
    }
    if (fs::is_directory(path)) {
        throw InputError(fmt::format("{}: this is a folder, not a file", path.string()));
    }
}

std::string read_text(const fs::path& path) {
    require_readable(path);
    std::ifstream stream(path, std::ios::binary);
    std::string bytes;
    std::array<char, 1U << 16U> buffer{};
    while (stream.read(buffer.data(), buffer.size()) || stream.gcount() > 0) {
        bytes.append(buffer.data(), stream.gcount());
        if (std::ssize(bytes) > limits::text_file_bytes) {
            throw InputError(fmt::format("{}: a text file may have at most {} bytes", path.string(),
                                         limits::text_file_bytes));
        }
    }
    std::string text = to_utf8(std::move(bytes));
    while (text.starts_with("\ufeff")) {
        text.erase(0, 3);
    }
    if (text.find('\0') != std::string::npos) {
        throw InputError(fmt::format("{}: this is not a text file", path.string()));
    }
    return replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n");
}

void require_writable(const fs::path& path) {
    try {
        fs::create_directories(fs::absolute(path).parent_path());
        if (fs::is_directory(path)) {
            cannot_write(path, "it is a folder");
        }
        write_bytes(beside(path), "");
        fs::remove(beside(path));
    } catch (const std::system_error& error) {
        cannot_write(path, error.code().message());
    }
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
    const fs::path part = beside(path);
    std::error_code ignored;
    try {
        write(part);
        flush_to_disk(part);
        fs::rename(part, path);
        flush_to_disk(fs::absolute(path).parent_path());
    } catch (const std::system_error& error) {
        fs::remove(part, ignored);
        cannot_write(path, error.code().message());
    } catch (...) {
        fs::remove(part, ignored);
        throw;
    }
}

void write_file(const fs::path& path, std::string_view content) {
    replace_file(path, [&](const fs::path& part) { write_bytes(part, content); });
}

} // namespace iganet
