#pragma once

#include <filesystem>

namespace iganet {

/// Every reader of text notes its file, so that no output takes the place of one.
void note_input(const std::filesystem::path& path);
bool is_input(const std::filesystem::path& path);

} // namespace iganet
