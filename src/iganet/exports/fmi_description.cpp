#include "iganet/exports/fmi_description.h"

#include <pugixml.hpp>
#include <sstream>

#include <fmt/ranges.h>

#include "iganet/base/error.h"
#include "iganet/exports/formats.h"
#include "iganet/results/columns.h"

namespace iganet {
namespace {

using XmlAttributes = std::vector<std::pair<const char*, std::string>>;

void set_attributes(pugi::xml_node node, const XmlAttributes& attributes) {
    for (const auto& [key, value] : attributes) {
        node.append_attribute(key) = value.c_str();
    }
}

pugi::xml_node add_element(pugi::xml_node parent, const char* name,
                           const XmlAttributes& attributes) {
    const pugi::xml_node node = parent.append_child(name);
    set_attributes(node, attributes);
    return node;
}

std::string text_of(const pugi::xml_document& document) {
    std::ostringstream stream;
    stream << R"(<?xml version="1.0" encoding="UTF-8"?>)" << '\n';
    document.save(stream, "  ", pugi::format_indent | pugi::format_no_declaration);
    return stream.str();
}

} // namespace

std::string model_description(const ExportedModel& model, const std::string& name,
                              const std::string& token, int fmi_version) {
    const bool is_third = fmi_version == 3;
    pugi::xml_document document;
    pugi::xml_node root = add_element(document, "fmiModelDescription",
                                      {{"fmiVersion", is_third ? "3.0" : "2.0"},
                                       {"modelName", name},
                                       {is_third ? "instantiationToken" : "guid", token},
                                       {"generationTool", "iganet " IGANET_VERSION},
                                       {"variableNamingConvention", "flat"}});
    pugi::xml_node kind = add_element(
        root, "CoSimulation",
        {{"modelIdentifier", name},
         {"canHandleVariableCommunicationStepSize", "true"},
         {is_third ? "canGetAndSetFMUState" : "canGetAndSetFMUstate", "true"},
         {is_third ? "providesDirectionalDerivatives" : "providesDirectionalDerivative", "true"}});
    if (!is_third) {
        kind.append_attribute("canNotUseMemoryManagementFunctions") = "true";
        add_element(kind.append_child("SourceFiles"), "File", {{"name", name + ".c"}});
    }
    add_element(root.append_child("LogCategories"), "Category", {{"name", "logStatusWarning"}});
    add_element(root.child("LogCategories"), "Category", {{"name", "logStatusError"}});
    add_element(root, "DefaultExperiment",
                {{"startTime", "0"}, {"stopTime", "1"}, {"stepSize", "0.01"}});

    pugi::xml_node variables = root.append_child("ModelVariables");
    std::set<std::string> taken;
    const auto add_variable = [&](const std::string& own, const char* causality,
                                  const XmlAttributes& numbers = {}) {
        if (std::ranges::any_of(own, [](unsigned char c) { return c < ' '; })) {
            throw InputError(
                fmt::format("FMI allows no control character in a name, as in {}", c_string(own)));
        }
        const std::string reference = std::to_string(taken.size());
        pugi::xml_node variable = add_element(variables, is_third ? "Float64" : "ScalarVariable",
                                              {{"name", claim_name(own, taken)},
                                               {"valueReference", reference},
                                               {"causality", causality},
                                               {"variability", "continuous"}});
        set_attributes(is_third ? variable : variable.append_child("Real"), numbers);
    };
    // FMI 2 refers to a variable by its place, from 1.
    const int origin = is_third ? 0 : 1;
    std::vector<int> inputs;
    for (const Parameter& parameter : model.parameters) {
        inputs.push_back(origin + count(inputs));
        add_variable(parameter.name, "input",
                     {{"start", fmt::to_string(parameter.at(0.5))},
                      {"min", fmt::to_string(parameter.low)},
                      {"max", fmt::to_string(parameter.high)}});
    }
    for (const char* suffix : {"", "_bound"}) {
        for (const std::string& quantity : model.names) {
            add_variable(quantity + suffix, "output");
        }
    }
    if (is_third) {
        add_variable("time", "independent");
    }

    pugi::xml_node structure = root.append_child("ModelStructure");
    for (const std::string group : {"Output", "InitialUnknown"}) {
        const pugi::xml_node parent =
            is_third ? structure : structure.append_child((group + "s").c_str());
        for (int i = 0; i < 2 * count(model.names); ++i) {
            add_element(parent, is_third ? group.c_str() : "Unknown",
                        {{is_third ? "valueReference" : "index",
                          std::to_string(origin + count(inputs) + i)},
                         {"dependencies", fmt::to_string(fmt::join(inputs, " "))}});
        }
    }
    return text_of(document);
}

std::string build_description(const std::string& name) {
    pugi::xml_document document;
    const pugi::xml_node root =
        add_element(document, "fmiBuildDescription", {{"fmiVersion", "3.0"}});
    const pugi::xml_node build =
        add_element(root, "BuildConfiguration", {{"modelIdentifier", name}});
    add_element(add_element(build, "SourceFileSet", {{"language", "C99"}}), "SourceFile",
                {{"name", name + ".c"}});
    return text_of(document);
}

} // namespace iganet
