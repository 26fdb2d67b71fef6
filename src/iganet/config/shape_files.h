#pragma once

#include <filesystem>

#include "iganet/backend/backend.h"
#include "iganet/config/config.h"

/// Families of geometry files.
namespace iganet {

/// The files that a shell pattern matches within `folder`, in the order of their names. A folder
/// that it matches stands for its .xml and .txt files.
std::vector<std::filesystem::path> matching_files(const std::filesystem::path& folder,
                                                  const std::string& pattern);

/// Makes `files` the shapes of a config. If it has some already, the new ones must have their
/// topology, and take their knots if those hold them exactly.
void set_shape_files(ConfigSource& source, const std::vector<std::filesystem::path>& files);

/// Takes out of a family the shapes that fold, with a warning that names each. Throws an InputError
/// if none is left, or if the first that is has a gap or an overlap.
void skip_folded_shapes(Config& config, const std::shared_ptr<const Backend>& backend);

} // namespace iganet
