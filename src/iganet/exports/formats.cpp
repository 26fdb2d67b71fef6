#include "iganet/exports/formats.h"

#include <fstream>

#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

std::map<std::filesystem::path, std::string>
files_for(const Model& model, const ExportRequest& request, const std::filesystem::path& path) {
    const std::string extension = lower_case(path.extension().string());
    const std::string name = path.stem().string();
    if (extension == ".onnx") {
        return {{path, onnx_file({model, request, true}, c_identifier(name))}};
    }
    if (extension == ".fmu") {
        if (request.coefficients) {
            throw InputError("an FMU gives only the quantities; export it without --keep all");
        }
        return {{path, fmu_file({model, request, false}, c_identifier(name), request.fmi_version)}};
    }
    if (extension != ".c") {
        throw InputError(
            "unknown format; the name must end in .c (which gets a .h beside it), .onnx or .fmu");
    }
    const std::filesystem::path header = std::filesystem::path(path).replace_extension(".h");
    CFiles files = c_files({model, request, false}, c_identifier(name));
    // Source that people have written lies in the same folders.
    for (const std::filesystem::path& own : {path, header}) {
        std::string first_line;
        if (std::ifstream stream(own);
            std::getline(stream, first_line) && !first_line.starts_with(generated_mark)) {
            throw InputError(
                fmt::format("{} is not from iganet-export, and would be lost; choose another name",
                            own.string()));
        }
    }
    if (name == "math" || name.find_first_of("\"\\\n\r") != std::string::npos ||
        name.find("??") != std::string::npos) {
        throw InputError("C cannot include a header of this name; choose another");
    }
    return {{header, files.header},
            {path, fmt::format("{}: see the header. */\n#include \"{}\"\n\n{}", generated_mark,
                               header.filename().string(), files.source)}};
}

} // namespace

void export_model(const Model& model, const ExportRequest& request,
                  const std::vector<std::filesystem::path>& paths) {
    std::map<std::filesystem::path, std::string> files;
    for (const std::filesystem::path& path : paths) {
        at_place("--output " + path.string(), [&] {
            for (auto& [own, bytes] : files_for(model, request, path)) {
                if (!files.emplace(own, std::move(bytes)).second) {
                    throw InputError("this file is named twice");
                }
            }
        });
    }
    for (const auto& entry : files) {
        require_writable(entry.first);
    }
    for (const auto& [path, bytes] : files) {
        write_file(path, bytes);
        spdlog::info("wrote {}, {}", path.string(),
                     format_bytes(static_cast<double>(bytes.size())));
    }
    if (!model.bounds()) {
        spdlog::warn("this model has no calibrated bounds, so all are NaN; resume its run with "
                     "more steps or time");
    }
    if (head_accuracy(model) != Head::Accuracy::equal) {
        spdlog::log(head_accuracy(model) == Head::Accuracy::rough ? spdlog::level::warn
                                                                  : spdlog::level::info,
                    "the exported head is less accurate than the fields, which iganet-infer "
                    "prefers; its bounds allow "
                    "for that, and iganet-infer --through head gives the same numbers");
    }
}

} // namespace iganet
