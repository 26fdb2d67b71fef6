#pragma once

#include "iganet/results/outputs.h"

/// Each calls `produce` once, and replaces `path` only with a whole file. docs/files.md describes
/// the formats.
namespace iganet {

void write_csv(const std::filesystem::path& path, const OutputContext& context,
               const Produce& produce);
void write_vtkhdf(const std::filesystem::path& path, const OutputContext& context,
                  const Produce& produce);
void write_xml(const std::filesystem::path& path, const OutputContext& context,
               const Produce& produce);
void write_png(const std::filesystem::path& path, const OutputContext& context,
               const Produce& produce);

/// Throws an InputError if the problem has no such field, or no time.
void check_view(const Problem& problem, const View& view);

} // namespace iganet
