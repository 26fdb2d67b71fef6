#include "iganet/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/inputs.h"
#include "iganet/base/text.h"
#include "iganet/base/text_lines.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

fs::path beside(const fs::path& path) { return fmt::format("{}.{}.part", path.string(), getpid()); }

void write_bytes(const fs::path& path, std::string_view content) {
    std::ofstream stream(path, std::ios::binary);
    stream << content;
    stream.close();
    if (!stream) {
        throw_errno();
    }
}

/// Those files of beside() that `is_left`, which gets the number of their process.
void remove_parts_of(const fs::path& path, const std::function<bool(const std::string&)>& is_left) {
    const std::string start = path.filename().string() + ".";
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), ignored)) {
        if (const std::string stem = entry.path().stem().string();
            entry.path().extension() == ".part" && stem.starts_with(start) &&
            is_left(stem.substr(start.size()))) {
            fs::remove(entry.path(), ignored);
        }
    }
}

/// The files that are being written, where a signal handler can find them.
std::array<std::atomic<const char*>, 64> unfinished_files;

class Unfinished {
public:
    explicit Unfinished(const fs::path& path) {
        for (auto& slot : unfinished_files) {
            if (const char* none = nullptr; slot.compare_exchange_strong(none, path.c_str())) {
                slot_ = &slot;
                return;
            }
        }
    }
    Unfinished(const Unfinished&) = delete;
    Unfinished& operator=(const Unfinished&) = delete;
    ~Unfinished() {
        if (slot_ != nullptr) {
            *slot_ = nullptr;
        }
    }

private:
    std::atomic<const char*>* slot_ = nullptr;
};

} // namespace

void cannot_write(const fs::path& path, std::string_view cause) {
    throw RunError(fmt::format("{}: cannot write: {}", path.string(), cause));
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

void require_readable(const fs::path& path) {
    if (access(path.c_str(), R_OK) != 0) {
        throw InputError(fmt::format("{}: cannot read: {}", path.string(),
                                     std::generic_category().message(errno)));
    }
    if (fs::is_directory(path)) {
        throw InputError(fmt::format("{}: this is a folder, not a file", path.string()));
    }
}

std::string read_bytes(const fs::path& path, std::int64_t max_bytes) {
    require_readable(path);
    note_input(path);
    return at_place(path.string(), [&] {
        std::error_code no_size; // A pipe has none.
        const auto size = static_cast<std::int64_t>(fs::file_size(path, no_size));
        std::ifstream stream(path, std::ios::binary);
        std::string bytes;
        std::array<char, 1U << 16U> buffer{};
        while (stream.read(buffer.data(), buffer.size()) || stream.gcount() > 0) {
            bytes.append(buffer.data(), stream.gcount());
            if (std::max(size, std::ssize(bytes)) > max_bytes) {
                throw InputError(fmt::format("the file is too large: the limit is {} bytes{}",
                                             max_bytes,
                                             no_size ? "" : fmt::format(", and it has {}", size)));
            }
        }
        return bytes;
    });
}

std::string read_text(const fs::path& path, std::int64_t max_bytes) {
    std::string bytes = read_bytes(path, max_bytes);
    return at_place(path.string(), [&] { return decode_text(std::move(bytes)); });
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
    const Unfinished unfinished(part);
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

void remove_unfinished_files() noexcept {
    for (const auto& slot : unfinished_files) {
        if (const char* path = slot) {
            unlink(path);
        }
    }
}

void remove_leftovers_of(const fs::path& path) {
    remove_parts_of(path, [](const std::string&) { return true; });
}

void remove_orphans_of(const fs::path& path) {
    remove_parts_of(path, [](const std::string& writer) {
        const double process = parse_number(writer).value_or(0);
        return process >= 1 && process <= INT_MAX && kill(static_cast<pid_t>(process), 0) != 0 &&
               errno == ESRCH;
    });
}

} // namespace iganet
