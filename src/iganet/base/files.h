#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "iganet/base/limits.h"

namespace iganet {

/// Throws an InputError that names the cause unless `path` can be opened for reading.
void require_readable(const std::filesystem::path& path);

/// A whole file as it is.
std::string read_bytes(const std::filesystem::path& path, std::int64_t max_bytes);
/// A whole file, through decode_text().
std::string read_text(const std::filesystem::path& path,
                      std::int64_t max_bytes = limits::text_file_bytes);

/// Throws the RunError that says so.
[[noreturn]] void cannot_write(const std::filesystem::path& path, std::string_view cause);
/// Of a file or a folder. Throws a std::system_error.
void flush_to_disk(const std::filesystem::path& path);

/// Throws a RunError unless a file can be put at `path`, whose folder is made if need be.
void require_writable(const std::filesystem::path& path);

/// Has `write` make a file beside `path`, flushes that to disk and renames it. Whatever happens,
/// `path` is either the old file or the whole new one.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);

/// replace_file for content that is already in memory.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Removes what replace_file() is writing just now. A signal handler may call it.
void remove_unfinished_files() noexcept;
/// Removes what a killed replace_file() has left. No other process may be writing `path`.
void remove_leftovers_of(const std::filesystem::path& path);

/// The same for what processes have left that no longer run on this machine.
void remove_orphans_of(const std::filesystem::path& path);

} // namespace iganet
