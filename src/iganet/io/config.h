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
    std::string geometry_file; ///< the content of geometry.file, if there is one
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
/// null removes the key. Errors start with the file and the place in it.
Config load_config(const std::filesystem::path& file,
                   const std::vector<std::string>& overrides = {},
                   Constants constants = Constants::adjustable);

Config read_config(const ConfigText& text, Constants constants = Constants::adjustable);

/// With every setting of the model written out, so that it means the same to any later run.
ConfigText with_model(const ConfigText& text, const ModelSettings& model);
/// Of a text that with_model() has made.
ModelSettings model_of(const ConfigText& text);
TrainingSettings training_of(const ConfigText& text);

/// The first key that makes two configs describe different problems or models, if any.
std::optional<std::string> first_difference(const ConfigText& a, const ConfigText& b);

} // namespace iganet
