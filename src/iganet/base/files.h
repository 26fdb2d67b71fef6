#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace iganet {

/// Throws an InputError that names the cause unless `path` can be opened for reading.
void require_readable(const std::filesystem::path& path);

/// A text file as UTF-8 with "\n" line ends. It may be saved as UTF-8, UTF-16 or Latin-1, with a
/// byte-order mark and any line ending.
std::string read_text(const std::filesystem::path& path);

/// Throws a RunError unless a file can be put at `path`, whose folder is made if need be.
void require_writable(const std::filesystem::path& path);

/// Has `write` make a file beside `path`, flushes that to disk and renames it. Whatever happens,
/// `path` is either the old file or the whole new one.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);

/// replace_file for content that is already in memory.
void write_file(const std::filesystem::path& path, std::string_view content);

} // namespace iganet
