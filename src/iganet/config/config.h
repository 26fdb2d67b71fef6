#pragma once

#include <filesystem>
#include <optional>

#include "iganet/model/settings.h"
#include "iganet/physics/problem.h"
#include "iganet/train/settings.h"

namespace iganet {

/// All the text that defines a problem, so that a checkpoint needs no other file.
struct ConfigText {
    std::string json;
    std::string geometry_file; ///< the content of geometry.file, or of the first of geometry.files
    std::shared_ptr<const Shapes> shapes; ///< of geometry.files
    /// The section "training" as the file has it, before any override.
    std::string training_in_file = "{}";
};

struct Config {
    ConfigText text;
    Problem problem;
    ModelSettings model;
    TrainingSettings training;
};

/// Whether the parameters that are constants become numbers in the formulas, which is faster, or
/// stay parameters that a case can change.
enum class Constants : std::uint8_t { folded, adjustable };

/// Each of `overrides` is KEY=VALUE, with a dotted key and a JSON value or bare text; the value
/// null removes the key. `geometry` are files or patterns that take the place of the config's own
/// geometry, and with them `file` may be empty. Errors start with the file and the place in it.
ConfigText load_config_text(const std::filesystem::path& file,
                            const std::vector<std::string>& overrides = {},
                            const std::vector<std::string>& geometry = {});

/// The same for a `file` that has this `content`, and need not exist.
ConfigText config_text_of(const std::string& content, const std::filesystem::path& file,
                          const std::vector<std::string>& overrides,
                          const std::vector<std::string>& geometry);

/// The files of --geometry.
std::vector<std::filesystem::path> files_named(const std::vector<std::string>& patterns);

Config load_config(const std::filesystem::path& file,
                   const std::vector<std::string>& overrides = {},
                   Constants constants = Constants::adjustable);

Config read_config(const ConfigText& text, Constants constants = Constants::adjustable);

/// What --check says of the geometry; nothing for an ODE. It reads no other section.
std::string describe_geometry(const ConfigText& text);
/// The text with a stand-in for its PDE, if it has a geometry and no PDE.
std::optional<ConfigText> as_geometry_alone(const ConfigText& text);

/// For overrides that name no file.
ConfigText with_overrides(const ConfigText& text, const std::vector<std::string>& overrides);
/// With every setting of the model written out, so that it means the same to any later run.
ConfigText with_model(const ConfigText& text, const ModelSettings& model);
/// Of a text that with_model() has made.
ModelSettings model_of(const ConfigText& text);
TrainingSettings training_of(const ConfigText& text);

/// `text`, which had these `overrides`, with the training settings that the command line of an
/// `earlier` run gave. Those that have since been edited in the file or overridden keep their
/// value.
ConfigText with_earlier_training(const ConfigText& text, const std::vector<std::string>& overrides,
                                 const ConfigText& earlier);

/// The first key that makes two configs describe different problems or models, if any.
std::optional<std::string> first_difference(const ConfigText& a, const ConfigText& b);

} // namespace iganet
