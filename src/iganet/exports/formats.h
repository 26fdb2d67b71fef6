#pragma once

#include <filesystem>
#include <string>

#include "iganet/exports/exported_model.h"

namespace iganet {

/// A name for C, from that of a file.
std::string c_identifier(const std::string& name);
/// A C literal that holds any text, and that can also stand in a comment.
std::string c_string(std::string_view text);

/// How each file of C starts.
inline constexpr std::string_view generated_mark = "/* Made by iganet-export";

struct CFiles {
    std::string header;
    std::string source; ///< which is to follow the header
};
/// All that they declare starts with the identifier `prefix`.
CFiles c_files(const ExportedModel& model, const std::string& prefix);

/// These two give the bytes of a file, or throw an InputError if the build lacks their library.
std::string onnx_file(const ExportedModel& model, const std::string& name);
/// It runs a C compiler.
std::string fmu_file(const ExportedModel& model, const std::string& name, int fmi_version);

/// Writes each file in the format of its extension, and none unless all can be made.
void export_model(const Model& model, const ExportRequest& request,
                  const std::vector<std::filesystem::path>& paths);

} // namespace iganet
