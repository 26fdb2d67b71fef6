#include <fmt/format.h>

#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"
#include "iganet/io/config_sections.h"

namespace iganet {
namespace {

/// One whole number for all directions, or a list of one each.
std::vector<int> per_axis(const Node& node, int axes, int low, int high) {
    std::vector<int> values;
    for (const Node& item : node.one_or_more()) {
        values.push_back(static_cast<int>(item.whole_number(low, high)));
    }
    if (!node.is_list() || axes == 0) {
        values.resize(axes, values.empty() ? 0 : values.front());
    }
    if (count(values) != axes) {
        node.fail(fmt::format("the patch has {}, but the list has {}", counted(axes, "direction"),
                              counted(count(values), "number")));
    }
    return values;
}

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
        per_axis(node.at("degree"), count(knot_lists), 1, limits::degree);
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

} // namespace

Geometry read_geometry_section(const Node& node, const Scope& scope,
                               const std::string& file_content) {
    node.allow_keys({"box", "file", "degree", "knots", "points", "weights", "map"});
    const std::string kind = node.one_of({"box", "file", "points"});
    Geometry geometry;
    if (kind == "points") {
        geometry.patches.push_back(read_inline_patch(node, scope));
    } else {
        node.allow_keys({kind, "map"});
        const Node given = node.at(kind);
        geometry = kind == "box" ? Geometry{{read_box(given, scope)}}
                                 : at_place(given.place() + ": " + given.text(),
                                            [&] { return read_geometry(file_content); });
    }
    if (const auto map = node.find("map")) {
        Scope in_space = scope;
        in_space.enter_space(geometry.dimension());
        geometry.map = map->vector(in_space, geometry.dimension());
    }
    return geometry;
}

Resolution read_space_section(const std::optional<Node>& node, const Problem& problem) {
    const int axes = problem.geometry.patches.front().axes();
    const int elevation = std::ranges::any_of(problem.fields, &Field::is_restrained) ? 1 : 0;
    if (node) {
        node->allow_keys({"degree", "elements", "quadrature"});
    }
    const auto read = [&](const char* key, int high, const std::vector<int>& otherwise) {
        const auto given = node ? node->find(key) : std::nullopt;
        return given ? per_axis(*given, axes, 1, high) : otherwise;
    };
    Resolution resolution;
    resolution.degree = read("degree", limits::degree - elevation, std::vector(axes, 3));
    resolution.elements =
        read("elements", limits::functions_per_axis, std::vector(axes, axes == 3 ? 8 : 16));
    for (const int degree : resolution.degree) {
        resolution.quadrature.push_back(degree + elevation + 1);
    }
    resolution.quadrature = read("quadrature", 2 * limits::degree, resolution.quadrature);
    for (int axis = 0; node && axis < axes; ++axis) {
        if (resolution.quadrature[axis] <= resolution.degree[axis] + elevation) {
            node->at("quadrature")
                .fail(fmt::format("degree {} needs at least {} points", resolution.degree[axis],
                                  resolution.degree[axis] + elevation + 1));
        }
    }
    return resolution;
}

} // namespace iganet
