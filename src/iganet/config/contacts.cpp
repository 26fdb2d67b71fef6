#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"
#include "iganet/physics/roles.h"

namespace iganet {
namespace {

int jumping_field(const Node& entry, const Problem& problem) {
    const Form& form = problem.forms.front().second;
    std::vector<int> candidates = independent_fields(form, problem.fields);
    if (const auto given = entry.find("field")) {
        candidates = {read_field(*given, problem.fields)};
    } else if (candidates.size() != 1) {
        entry.fail("the key \"field\" is missing; it is one of " + join(names_of(problem.fields)));
    }
    const int index = candidates.front();
    const Field& field = problem.fields[index];
    const int equation = rate_of(form, index, problem.fields).value_or(index);
    if (field.multiplier_of || (field.has_multiplier && !field.is_displacement)) {
        entry.fail("a flow takes no contact; only a scalar or a displacement can jump");
    }
    if (!has_flux(form, equation)) {
        entry.fail(
            fmt::format("the equation of {} has no second derivative, and so no flux", field.name));
    }
    if (!problem.fields[equation].divisor.is(1)) {
        entry.fail(fmt::format("a factor jumps in front of the second derivatives of {0}, so its "
                               "flux is ambiguous; write it as div(k*grad({0}))",
                               field.name));
    }
    const auto is_own = [&](const Term& term) { return term.test.index == equation; };
    if (problem.first_condition > 1 && std::ranges::any_of(problem.forms[1].second, is_own)) {
        entry.fail(fmt::format("the equation of {} takes the derivative of something that jumps, "
                               "so its flux is ambiguous; write all of the flux in one div()",
                               field.name));
    }
    return index;
}

/// By the material on the side of the first region.
std::map<int, std::vector<Interface>> interfaces_between(const Node& node, int field,
                                                         const Problem& problem) {
    const Geometry& geometry = problem.geometry;
    const std::vector<Node> names = node.items();
    if (names.size() != 2 || names[0].is_list() || names[1].is_list()) {
        node.fail("this needs the names of two regions");
    }
    const std::vector<bool> first = read_regions(names[0], geometry);
    const std::vector<bool> second = read_regions(names[1], geometry);
    const std::string both =
        fmt::format(R"(the regions "{}" and "{}")", names[0].text(), names[1].text());
    for (int patch = 0; patch < count(first); ++patch) {
        if (first[patch] && second[patch]) {
            node.fail(fmt::format("{} overlap in {}", both, geometry.name_of(patch)));
        }
    }
    for (const auto& [sides, own] : problem.periodic_pairs) {
        const int a = sides.first.patch;
        const int b = sides.second.patch;
        if (own == field && ((first[a] && second[b]) || (first[b] && second[a]))) {
            node.fail(both + " also meet at periodic sides, which take no contact; shift the cell "
                             "so that those cut through one region");
        }
    }
    std::map<int, std::vector<Interface>> found;
    for (const Interface& interface : geometry.interfaces) {
        const int a = interface.first.patch;
        const int b = interface.second.patch;
        if ((first[a] && second[b]) || (first[b] && second[a])) {
            found[geometry.patches[first[a] ? a : b].material].push_back(interface);
        }
    }
    if (found.empty()) {
        node.fail(both + " do not touch: they have no side in common");
    }
    return found;
}

void read_contact(const Node& entry, Scope scope, Problem& problem) {
    entry.allow_keys(rules::object_in("contacts").names());
    const Geometry& geometry = problem.geometry;
    const int field = jumping_field(entry, problem);
    const auto by_material = interfaces_between(entry.at("between"), field, problem);
    for (const Field& any : problem.fields) {
        scope.forbid(any.name, "a conductance cannot depend on the solution");
    }
    const Node formula = entry.at("conductance");
    for (const auto& [material, interfaces] : by_material) {
        std::vector<Region> sides;
        for (const Interface& interface : interfaces) {
            if (problem.in_contact.contains({interface.first, field})) {
                entry.fail(fmt::format("side {} is in an earlier contact too",
                                       geometry.name_of(interface.first)));
            }
            const bool is_first = geometry.patches[interface.first.patch].material == material;
            sides.push_back(Region::of(is_first ? interface.first : interface.second));
        }
        confine(scope, sides, geometry);
        const Expr conductance = formula.scalar(scope);
        problem.add_contact(interfaces, field, conductance);
        problem.data.push_back({sides,
                                {conductance},
                                formula.place(),
                                call(Op::less_equal, 0, conductance),
                                "not be negative, but is"});
    }
}

} // namespace

void read_contacts(const Node& node, const Scope& scope, Problem& problem) {
    for (const Node& entry : node.one_or_more()) {
        read_contact(entry, scope, problem);
    }
}

} // namespace iganet
