#pragma once

#include "iganet/config/config.h"
#include "iganet/model/state.h"

namespace iganet {

inline constexpr int checkpoint_format_version = 1;

/// All that inference and resuming need. docs/files.md describes the file.
struct Checkpoint {
    ConfigSource config;
    std::int64_t step = 0;
    State state;

    /// With every setting, and the version of the input step that the weights belong to.
    [[nodiscard]] ModelSettings model() const;
};

/// Throws a RunError, and leaves the file as it was, if the state is not finite or cannot be
/// written.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// Answers need no stored cases.
enum class CheckpointParts : std::uint8_t { all, for_answers };
/// What an earlier release has left out gets the value that it had there.
Checkpoint load_checkpoint(const std::filesystem::path& path,
                           CheckpointParts parts = CheckpointParts::all);

/// Whether there is a file at `path` that holds a model.
bool is_checkpoint(const std::filesystem::path& path);

} // namespace iganet
