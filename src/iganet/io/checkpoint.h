#pragma once

#include "iganet/config/config.h"
#include "iganet/model/state.h"

namespace iganet {

inline constexpr int checkpoint_format_version = 1;

/// All that inference and resuming need. docs/files.md describes the file.
struct Checkpoint {
    ConfigText config;
    std::int64_t step = 0;
    State state;
};

/// Throws a RunError, and leaves the file as it was, if the state is not finite or cannot be
/// written.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);
Checkpoint load_checkpoint(const std::filesystem::path& path);

/// Whether there is a file at `path` that holds a model.
bool is_checkpoint(const std::filesystem::path& path);

} // namespace iganet
