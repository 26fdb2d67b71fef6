#include <ranges>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"
#include "iganet/formula/tokens.h"

namespace iganet {
namespace {

/// What is the same for two definitions that agree, however they are spaced.
using Wording = std::pair<std::vector<int>, std::vector<std::string>>;

Wording wording_of(const Scope::Definition& definition) {
    Wording wording{definition.shape, {}};
    for (const std::string& formula : definition.formulas) {
        const auto number = parse_number(trim(formula));
        wording.second.push_back(number ? fmt::format("{}", *number)
                                        : replace_all(formula, " ", ""));
    }
    return wording;
}

/// What a message calls the place of a patch.
std::string place_of(const Geometry& geometry, int patch) {
    std::vector<std::string> names;
    for (const auto& [name, patches] : geometry.regions) {
        if (std::ranges::binary_search(patches, patch)) {
            names.push_back('"' + name + '"');
        }
    }
    if (names.size() == 1) {
        return "region " + names.front();
    }
    return fmt::format("{} (in {})", geometry.name_of(patch),
                       names.empty() ? "no region" : "the regions " + join(names));
}

/// Of some regions that overlap in a patch.
Scope::Definitions merged(const std::vector<const Scope::Definitions*>& regions,
                          const std::string& patch) {
    Scope::Definitions all;
    for (const Scope::Definitions* region : regions) {
        for (const auto& [name, definition] : *region) {
            const Scope::Definition& kept = all.try_emplace(name, definition).first->second;
            if (wording_of(kept) != wording_of(definition)) {
                throw InputError(fmt::format(
                    "{0}.{1} disagrees with {2}.{1}, and the two regions overlap in {3}",
                    definition.section, name, kept.section, patch));
            }
        }
    }
    return all;
}

/// Takes out of `names` those that some formula below the node mentions.
void erase_mentioned(const Node& node, std::set<std::string>& names) {
    if (node.is_object()) {
        for (const auto& [key, member] : node.members()) {
            erase_mentioned(member, names);
        }
    } else if (node.is_list()) {
        for (const Node& item : node.items()) {
            erase_mentioned(item, names);
        }
    } else if (node.is_text()) {
        try {
            for (const Token& token : tokenise(node.text())) {
                names.erase(token.text);
            }
        } catch (const InputError&) {
            return; // It is no formula, or its reader will say what is wrong.
        }
    }
}

/// A misspelt property would leave a default in its place.
void warn_of_unused_properties(const Node& root) {
    std::set<std::string> unused;
    for (const auto& [region, material] : members_of(root, "materials")) {
        for (const auto& [name, formula] : material.members()) {
            unused.insert(name);
        }
    }
    if (unused.empty()) {
        return;
    }
    for (const auto& [key, section] : root.members()) {
        if (key != "geometry") {
            erase_mentioned(section, unused);
        }
    }
    const Node pde = root.at("pde");
    if (const auto type = pde.find("type")) {
        const rules::Rule& types = rules::problem_sections().of("pde");
        for (const std::string& key : types.of(type->choice(types.names())).names()) {
            if (!pde.find(key)) {
                unused.erase(key);
            }
        }
    }
    if (!unused.empty()) {
        spdlog::warn("materials: no formula uses {}; to have an effect, a property must stand in "
                     "one, as in \"diffusion\": \"k\"",
                     join({unused.begin(), unused.end()}));
    }
}

} // namespace

Materials read_materials(const Node& root, Geometry& geometry) {
    const auto members = members_of(root, "materials");
    std::vector<Scope::Definitions> given(members.size());
    Scope::Definitions defaults;
    std::vector<std::vector<const Scope::Definitions*>> by_patch(geometry.patches.size());
    for (auto own = given.begin(); const auto& [region, node] : members) {
        const std::string& name_of_region = region;
        for (const int patch : node.blame([&] { return geometry.find_region(name_of_region); })) {
            by_patch[patch].push_back(&*own);
        }
        for (const auto& [name, formula] : node.members()) {
            own->emplace(name, read_definition(formula, node.place()));
            const auto section = root.find("define");
            if (const auto fallback = section ? section->find(name) : std::nullopt) {
                defaults.try_emplace(name, read_definition(*fallback, "define"));
            }
        }
        ++own;
    }
    // Regions with the same definitions are one material, and so share their kernels.
    Materials materials;
    std::map<std::map<std::string, Wording>, int> by_wording;
    std::map<std::vector<const Scope::Definitions*>, int> by_regions;
    for (int patch = 0; patch < count(by_patch); ++patch) {
        const auto [known, is_new] = by_regions.try_emplace(by_patch[patch]);
        if (is_new) {
            Scope::Definitions all = merged(by_patch[patch], geometry.name_of(patch));
            all.insert(defaults.begin(), defaults.end());
            std::map<std::string, Wording> wordings;
            for (const auto& [name, definition] : all) {
                wordings.emplace(name, wording_of(definition));
            }
            known->second = by_wording.try_emplace(wordings, count(materials)).first->second;
            materials.resize(by_wording.size(), all);
        }
        geometry.patches[patch].material = known->second;
    }
    at_place("materials",
             [&] { limits::require(count(materials), limits::materials, "different materials"); });
    return materials;
}

void confine(Scope& scope, const std::vector<Region>& regions, const Geometry& geometry) {
    std::map<int, std::string> places;
    for (const Region& region : regions) {
        if (const int material = geometry.patches[region.patch].material;
            !places.contains(material)) {
            places[material] = place_of(geometry, region.patch);
        }
    }
    if (!places.empty()) {
        scope.confine(std::move(places));
    }
}

void check_definitions(const Node& root, Scope anywhere, Materials materials) {
    // A name needs a value only where it is used, which is not known here.
    Scope::Definitions any;
    for (const Scope::Definitions& material : materials) {
        any.insert(material.begin(), material.end());
    }
    for (Scope::Definitions& material : materials) {
        material.insert(any.begin(), any.end());
    }
    warn_of_unused_properties(root);
    anywhere.enter_materials(std::move(materials));
    for (const std::string& name : std::views::keys(any)) {
        std::ignore = anywhere.read(name);
    }
    for (const auto& [name, node] : members_of(root, "define")) {
        anywhere.bind(name, anywhere.read(name)); // Later ones need not read it again.
    }
}

std::vector<bool> read_regions(const Node& node, const Geometry& geometry) {
    std::vector<bool> is_inside(geometry.patches.size());
    for (const Node& item : node.one_or_more()) {
        const std::string name = item.text();
        for (const int patch : item.blame([&] { return geometry.find_region(name); })) {
            is_inside[patch] = true;
        }
    }
    if (std::ranges::none_of(is_inside, std::identity())) {
        node.fail("name at least one region");
    }
    return is_inside;
}

} // namespace iganet
