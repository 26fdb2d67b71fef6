#include <fmt/format.h>

#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/config/geometry_file.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"
#include "iganet/formula/budget.h"
#include "iganet/geometry/readers.h"

namespace iganet {
namespace {

/// The items of a list of lists. One dimension may do without the outer list.
std::vector<Node> lists_of(const Node& node) {
    const std::vector<Node> items = node.items();
    if (items.empty() || (items.front().is_list() && items.size() > 3)) {
        node.fail(fmt::format("a patch has 1 to 3 directions, not {}", items.size()));
    }
    return items.front().is_list() ? items : std::vector{node};
}

Patch read_box(const Node& node, const Scope& scope) {
    std::vector<std::array<Expr, 2>> bounds;
    for (const Node& range : lists_of(node)) {
        const std::vector<Expr> ends = range.vector(scope, 2);
        if (ends[0].same_as(ends[1])) {
            range.fail("both ends are the same, so the box is empty");
        }
        bounds.push_back({ends[0], ends[1]});
    }
    return Patch::box(bounds);
}

Patch read_inline_patch(const Node& node, const Scope& scope) {
    const std::vector<Node> knot_lists = lists_of(node.at("knots"));
    const std::vector<int> degrees =
        per_axis(node.at("degree"), count(knot_lists), rules::object_in("geometry").of("degree"));
    Patch patch;
    for (const Node& list : knot_lists) {
        std::vector<double> knots;
        for (const Node& knot : list.items()) {
            knots.push_back(knot.number());
        }
        list.blame([&] { patch.basis.emplace_back(degrees[patch.basis.size()], knots); });
    }
    patch.dimension = patch.axes();
    for (const Node& point : node.at("points").items()) {
        if (patch.points.empty()) {
            patch.dimension = count(point.formula(scope).entries);
        }
        const std::vector<Expr> coordinates = point.vector(scope, patch.dimension);
        patch.points.insert(patch.points.end(), coordinates.begin(), coordinates.end());
    }
    if (const auto weights = node.find("weights")) {
        for (const Node& weight : weights->items()) {
            patch.weights.push_back(weight.scalar(scope));
        }
    }
    node.blame([&] { patch.validate_and_simplify(); });
    return patch;
}

Patch read_config_patch(const Node& node, const std::string& kind, const Scope& scope) {
    return kind == "box" ? read_box(node.at("box"), scope) : read_inline_patch(node, scope);
}

Geometry read_patches(const Node& node, const Scope& scope) {
    const rules::Rule& rule = rules::object_in("geometry").of("patches");
    const std::vector<Node> items = node.items();
    node.blame([&] { limits::require(count(items), rule.high, "patches"); });
    Geometry geometry;
    for (const Node& item : items) {
        const std::string kind =
            rules::Section(item, rule.part(rules::Rule::Kind::object)).leader();
        Patch patch = read_config_patch(item, kind, scope);
        patch.number = count(geometry.patches);
        if (const auto name = item.find("name")) {
            geometry.regions[name->text()].push_back(patch.number);
        }
        item.blame([&] { add_patch(geometry, std::move(patch)); });
    }
    if (geometry.patches.empty()) {
        node.fail("the list is empty");
    }
    return geometry;
}

/// Each once, or boundaries that name each other could double in every step.
std::vector<Side> sides_named(const Node& node, const Geometry& geometry) {
    std::vector<Side> sides;
    std::set<Side> seen;
    for (const Node& item : node.one_or_more()) {
        const std::string name = item.text();
        std::ranges::copy_if(item.blame([&] { return geometry.find_sides(name); }),
                             std::back_inserter(sides),
                             [&](const Side& side) { return seen.insert(side).second; });
    }
    return sides;
}

void read_map(const Node& node, Scope scope, Geometry& geometry) {
    scope.enter_space(geometry.dimension());
    // More coordinates than it is given bend a curve or a surface.
    const int given = count(node.formula(scope).entries);
    geometry.map = node.vector(scope, std::clamp(given, geometry.dimension(), 3));
}

} // namespace

void read_geometry_section(const Node& node, const Scope& scope, const ConfigSource& source,
                           Problem& problem) {
    const FormulaBudget budget;
    const std::string kind = rules::Section(node, rules::object_in("geometry")).leader();
    Geometry& geometry = problem.geometry;
    const Node given = node.at(kind);
    if (kind == "box" || kind == "points") {
        geometry.patches = {read_config_patch(node, kind, scope)};
    } else {
        geometry = kind == "patches"
                       ? read_patches(given, scope)
                       : at_place(given.place() + (kind == "file" ? ": " + given.text() : ""),
                                  [&] { return read_geometry_file(node, source.geometry_file); });
    }
    geometry.set_dimension(geometry.needed_dimension());
    if (kind == "files") {
        if (!source.shapes || source.shapes->layout.bases.size() != geometry.patches.size() ||
            count(source.shapes->layout.bases.front()) != geometry.axes()) {
            given.fail("the shapes are missing");
        }
        problem.parameters.push_back(
            {.name = "geometry file", .shapes = std::make_shared<const ShapeDraws>(source.shapes)});
        source.shapes->layout.parametrise(geometry, count(problem.parameters));
    }
    if (const auto scale = node.find("scale")) {
        geometry.scale(scale->scalar(scope));
    }
    if (const auto flag = node.find("axisymmetric")) {
        geometry.is_axisymmetric = flag->truth();
    }
    for (const auto& [name, sides] : members_of(node, "boundaries")) {
        geometry.boundaries[name] = sides_named(sides, geometry);
    }
    if (const auto slits = node.find("slits")) {
        std::ranges::copy(sides_named(*slits, geometry),
                          std::inserter(geometry.slits, geometry.slits.end()));
    }
    if (const auto map = node.find("map")) {
        read_map(*map, scope, geometry);
    }
}

} // namespace iganet
