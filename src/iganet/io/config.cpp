#include "iganet/io/config.h"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/io/config_sections.h"
#include "iganet/io/json_text.h"

namespace iganet {
namespace {

/// The member or item `key` of `parent`; a missing member is made.
Json& descend(Json& parent, const std::string& key) {
    if (parent.is_array()) {
        const double index = parse_number(key).value_or(-1);
        if (index < 0 || index >= static_cast<double>(parent.size()) ||
            index != std::floor(index)) {
            throw InputError(fmt::format("the list has {}, numbered from 0, and none is \"{}\"",
                                         counted(std::ssize(parent), "item"), key));
        }
        return parent[static_cast<std::size_t>(index)];
    }
    if (key.empty() || (!parent.is_object() && !parent.is_null())) {
        throw InputError(fmt::format("there is no place for the key \"{}\"", key));
    }
    return parent[key];
}

void apply_override(Json& root, std::string_view assignment) {
    if (!is_utf8(assignment)) {
        throw InputError("this is not UTF-8 text");
    }
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
        throw InputError("write KEY=VALUE, such as training.batch=128");
    }
    const std::string path = replace_all(
        replace_all(std::string(trim(assignment.substr(0, equals))), "[", "."), "]", "");
    const std::string written(trim(assignment.substr(equals + 1)));
    const bool is_json = written.starts_with('{') || Json::accept(written);
    const Json value = is_json ? parse_json(written) : Json(written);
    Json* parent = nullptr;
    Json* target = &root;
    const auto keys = split(path, '.');
    for (const std::string_view key : keys) {
        parent = std::exchange(target, &descend(*target, std::string(key)));
    }
    if (value.is_null() && parent != nullptr && parent->is_object()) {
        parent->erase(std::string(keys.back()));
    } else {
        *target = value;
    }
}

Config read_json(const Json& json, std::string geometry_file, Constants constants) {
    const Node root(json);
    root.allow_keys({"parameters", "define", "geometry", "space", "pde", "boundary", "time",
                     "initial", "exact", "quantities", "model", "training"});
    Config config;
    if (const auto model = root.find("model")) {
        config.model = read_model_section(*model);
    }
    if (const auto training = root.find("training")) {
        config.training = read_training_section(*training);
    }
    config.problem = read_problem(root, geometry_file, constants);
    config.text = {json.dump(2), std::move(geometry_file)};
    return config;
}

std::string read_geometry_file(const Json& json, const std::filesystem::path& folder) {
    const auto geometry = Node(json).find("geometry");
    const auto file = geometry ? geometry->find("file") : std::nullopt;
    if (!file) {
        return "";
    }
    std::filesystem::path path = folder / file->text();
    if (std::error_code ignored; !exists(path, ignored)) {
        path = folder / replace_all(file->text(), "\\", "/"); // as written on Windows
    }
    return file->blame([&] { return read_text(path); });
}

} // namespace

Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                   Constants constants) {
    const std::string text = read_text(file);
    return at_place(file.string(), [&] {
        Json json = parse_json(text);
        for (const std::string& assignment : overrides) {
            at_place("--set " + assignment, [&] { apply_override(json, assignment); });
        }
        std::string geometry = read_geometry_file(json, file.parent_path());
        return read_json(json, std::move(geometry), constants);
    });
}

Config read_config(const ConfigText& text, Constants constants) {
    return read_json(parse_json(text.json), text.geometry_file, constants);
}

ConfigText with_model(const ConfigText& text, const ModelSettings& model) {
    Json json = parse_json(text.json);
    json["model"] = {{"type", model.type},
                     {"width", model.width},
                     {"depth", model.depth},
                     {"activation", model.activation}};
    return {json.dump(2), text.geometry_file};
}

ModelSettings model_of(const ConfigText& text) {
    const Json json = parse_json(text.json);
    const ModelSettings model = read_model_section(Node(json).at("model"));
    if (model.type.empty() || model.width == 0 || model.depth == 0) {
        throw InputError("model: the type, the width or the depth is missing");
    }
    return model;
}

TrainingSettings training_of(const ConfigText& text) {
    const Json json = parse_json(text.json);
    const auto training = Node(json).find("training");
    return training ? read_training_section(*training) : TrainingSettings();
}

std::optional<std::string> first_difference(const ConfigText& a, const ConfigText& b) {
    if (a.geometry_file != b.geometry_file) {
        return "geometry.file";
    }
    const Json first = parse_json(a.json);
    const Json second = parse_json(b.json);
    for (const Json& change : Json::diff(first, second)) {
        std::string key = replace_all(change["path"].get<std::string>().substr(1), "/", ".");
        if (!key.starts_with("training") && !key.starts_with("quantities") &&
            !key.starts_with("exact") && key != "geometry.file") {
            return key;
        }
    }
    // The order of the parameters is that of the network's inputs.
    if (first.value("parameters", Json()) != second.value("parameters", Json())) {
        return "parameters";
    }
    return std::nullopt;
}

} // namespace iganet
