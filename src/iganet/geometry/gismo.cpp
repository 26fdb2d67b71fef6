#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"

namespace iganet {
namespace {

using Node = pugi::xml_node;

/// All text inside an element; comments may cut it into pieces.
std::string text_of(const Node& node) {
    std::string text;
    for (const Node& child : node.children()) {
        text.append(child.value()).append(" ");
    }
    return text;
}

Node child_of(const Node& node, const char* name) {
    const Node child = node.child(name);
    if (child.empty()) {
        throw InputError(fmt::format("<{}> has no <{}>", node.name(), name));
    }
    return child;
}

int whole_attribute(const Node& node, const char* name, int low, int high) {
    const auto value = parse_number(node.attribute(name).value());
    if (!value) {
        throw InputError(
            fmt::format("<{}> needs a number for its attribute {}", node.name(), name));
    }
    return whole_number(*value, low, high, name);
}

void require_supported(std::string_view type) {
    if (type.find("HB") != std::string_view::npos) {
        throw InputError(fmt::format("{} is a hierarchical spline, which is not supported", type));
    }
    if (type.starts_with("Tensor")) {
        type.remove_prefix(6);
    }
    if (!type.starts_with("BSpline") && !type.starts_with("Nurbs")) {
        throw InputError(fmt::format(
            "the type \"{}\" is not supported; only tensor-product B-splines and NURBS are", type));
    }
}

class Reader {
public:
    explicit Reader(std::string_view text) : text_(text) {
        const auto result = document_.load_buffer(text.data(), text.size(), pugi::parse_default,
                                                  pugi::encoding_utf8);
        if (!result) {
            throw InputError(fmt::format("line {}: broken XML: {}",
                                         line_number(text, result.offset),
                                         lower_case(result.description())));
        }
    }

    [[nodiscard]] Geometry geometry() const {
        if (const Node trimmed = document_.select_node("//TrimSurface").node()) {
            at(trimmed, [] { throw InputError("trimmed surfaces are not supported"); });
        }
        const auto nodes = document_.select_nodes("/*/Geometry | /Geometry");
        if (nodes.empty()) {
            throw InputError("the file holds no <Geometry>");
        }
        require_one_patch(count(nodes));
        Geometry result{{patch(nodes.first().node())}};
        for (const auto& boundary : document_.select_nodes("//MultiPatch/boundary[@name]")) {
            at(boundary.node(), [&] { add_boundary(boundary.node(), result); });
        }
        return result;
    }

private:
    template <class Work> auto at(const Node& node, const Work& work) const -> decltype(work()) {
        return at_place(fmt::format("line {}", line_number(text_, node.offset_debug())), work);
    }

    [[nodiscard]] std::vector<Expr> numbers(const Node& node) const {
        const auto values = at(node, [&] { return read_numbers(text_of(node)); });
        return {values.begin(), values.end()};
    }

    [[nodiscard]] Patch patch(const Node& node) const {
        const auto [basis, coefs] = at(node, [&] {
            require_supported(node.attribute("type").value());
            return std::pair(child_of(node, "Basis"), child_of(node, "coefs"));
        });
        Patch result{.basis = axes(basis),
                     .points = numbers(coefs),
                     .weights = numbers(basis.child("weights")),
                     .number = node.attribute("id").as_int()};
        at(coefs, [&] {
            result.dimension = whole_attribute(coefs, "geoDim", 1, 4);
            if (result.points.size() % result.dimension != 0) {
                throw InputError(fmt::format("{} numbers do not make points of {} coordinates",
                                             result.points.size(), result.dimension));
            }
            result.validate_and_simplify();
        });
        return result;
    }

    [[nodiscard]] TensorBasis axes(const Node& basis) const {
        std::vector<Node> nodes;
        for (const auto& found : basis.select_nodes(".//KnotVector")) {
            nodes.push_back(found.node());
        }
        std::ranges::stable_sort(
            nodes, {}, [](const Node& node) { return node.parent().attribute("index").as_int(); });
        TensorBasis result;
        for (const Node& node : nodes) {
            result.push_back(at(node, [&] { return knots(node); }));
        }
        return result;
    }

    static KnotVector knots(const Node& node) {
        if (node.attribute("periodic").as_bool()) {
            throw InputError("periodic knot vectors are not supported");
        }
        const int degree = whole_attribute(node, "degree", 1, limits::degree);
        if (std::string_view(node.attribute("mode").value()) == "uniform") {
            const int size = whole_attribute(node, "csize", degree + 1, limits::functions_per_axis);
            return KnotVector::uniform(degree, size - degree);
        }
        return {degree, read_numbers(text_of(node))};
    }

    /// The element lists pairs "patch side".
    static void add_boundary(const Node& node, Geometry& geometry) {
        const std::vector<double> pairs = read_numbers(text_of(node));
        for (std::size_t i = 1; i < pairs.size(); i += 2) {
            geometry.boundaries[node.attribute("name").value()].push_back(
                Side::numbered(whole_number(pairs[i], 1, count(geometry.outer_sides()), "a side")));
        }
    }

    std::string_view text_;
    pugi::xml_document document_;
};

} // namespace

Geometry read_gismo(std::string_view text) { return Reader(text).geometry(); }

} // namespace iganet
