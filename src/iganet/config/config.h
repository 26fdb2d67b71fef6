#pragma once

#include <filesystem>
#include <optional>

#include <nlohmann/json_fwd.hpp>

#include "iganet/model/settings.h"
#include "iganet/physics/problem.h"
#include "iganet/train/settings.h"

namespace iganet {

/// All that defines a problem, so that a checkpoint needs no other file. Its JSON is parsed once,
/// and copies share that.
struct ConfigSource {
    std::shared_ptr<const nlohmann::ordered_json> json;
    std::string geometry_file; ///< the content of geometry.file, or of the first of geometry.files
    std::shared_ptr<const Shapes> shapes; ///< of geometry.files
    /// The section "training" as the file has it, before any override.
    std::shared_ptr<const nlohmann::ordered_json> training_in_file;

    std::filesystem::path folder; ///< of the file, which training.data are relative to
    Revision revision = Revision::latest;
    /// The space that a checkpoint was trained in. Without it, one is fitted to the data.
    struct Mesh {
        std::vector<double> packed; ///< Resolution::packed()
        std::vector<std::string> shortfalls;
        std::vector<double> layout; ///< Geometry::layout
    };
    std::shared_ptr<const Mesh> mesh;
    /// The cases to fit it to, in place of the family.
    std::shared_ptr<const CaseTable> fitted_cases;
};

/// For text that names no file but the one whose content is given.
ConfigSource parse_config(std::string_view json, std::string geometry_file = {});

struct Config {
    ConfigSource source;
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
ConfigSource load_config_source(const std::filesystem::path& file,
                                const std::vector<std::string>& overrides = {},
                                const std::vector<std::string>& geometry = {});

/// The same for a `file` that has this `content`, and need not exist.
ConfigSource config_source_of(const std::string& content, const std::filesystem::path& file,
                              const std::vector<std::string>& overrides,
                              const std::vector<std::string>& geometry);

/// The files of --geometry.
std::vector<std::filesystem::path> files_named(const std::vector<std::string>& patterns);

Config load_config(const std::filesystem::path& file,
                   const std::vector<std::string>& overrides = {},
                   Constants constants = Constants::adjustable);

Config read_config(const ConfigSource& source, Constants constants = Constants::adjustable);

/// A problem with only its parameters and its connected geometry, for --check; none for an ODE.
std::optional<Problem> read_shape(const ConfigSource& source);
/// The source with a stand-in for its PDE, if it has a geometry and no PDE.
std::optional<ConfigSource> as_geometry_alone(const ConfigSource& source);

/// For overrides that name no file.
ConfigSource with_overrides(const ConfigSource& source, const std::vector<std::string>& overrides);
/// With the space of `problem` fixed, so that it is the same for any later run.
ConfigSource with_mesh(ConfigSource source, const Problem& problem);

/// With every setting of the model written out, so that it means the same to any later run.
ConfigSource with_model(const ConfigSource& source, const ModelSettings& model);
/// Of a source that with_model() has made.
ModelSettings model_of(const ConfigSource& source);
TrainingSettings training_of(const ConfigSource& source);

/// `source`, which had these `overrides`, with the training settings that the command line of an
/// `earlier` run gave. Those that have since been edited in the file or overridden keep their
/// value.
ConfigSource with_earlier_training(const ConfigSource& source,
                                   const std::vector<std::string>& overrides,
                                   const ConfigSource& earlier);

/// The first key that makes two configs describe different problems or models, if any.
std::optional<std::string> first_difference(const ConfigSource& a, const ConfigSource& b);

} // namespace iganet
