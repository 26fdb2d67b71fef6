#include "iganet/geometry/gismo_writer.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pugixml.hpp>

#include "iganet/base/text.h"

namespace iganet {
namespace {

using Ids = std::vector<std::int64_t>;

pugi::xml_node add_typed(pugi::xml_node parent, const char* tag, const std::string& type) {
    pugi::xml_node node = parent.append_child(tag);
    node.append_attribute("type") = type.c_str();
    return node;
}

pugi::xml_node add_rows(pugi::xml_node parent, const char* tag, std::span<const double> numbers,
                        std::size_t width) {
    std::string text;
    for (std::size_t first = 0; first < numbers.size(); first += width) {
        text += fmt::format("{}{}", first == 0 ? "" : "\n",
                            fmt::join(numbers.subspan(first, width), " "));
    }
    pugi::xml_node node = parent.append_child(tag);
    node.text() = text.c_str();
    return node;
}

void add_spline(pugi::xml_node parent, const SplineData& spline, std::int64_t id) {
    const int axes = count(spline.basis);
    const auto type = [&](std::string_view name) {
        return axes == 1 ? std::string(name) : fmt::format("Tensor{}{}", name, axes);
    };
    const bool is_rational =
        std::ranges::adjacent_find(spline.weights, std::not_equal_to()) != spline.weights.end();
    pugi::xml_node node = add_typed(parent, "Geometry", type(is_rational ? "Nurbs" : "BSpline"));
    node.append_attribute("id") = id;
    const pugi::xml_node outer = is_rational ? add_typed(node, "Basis", type("NurbsBasis")) : node;
    const pugi::xml_node tensor =
        axes > 1 ? add_typed(outer, "Basis", type("BSplineBasis")) : outer;
    for (int axis = 0; axis < axes; ++axis) {
        const KnotVector& knots = spline.basis[axis];
        pugi::xml_node factor = add_typed(tensor, "Basis", "BSplineBasis");
        factor.append_attribute("index") = axis;
        add_rows(factor, "KnotVector", knots.knots(), knots.knots().size())
            .append_attribute("degree") = knots.degree();
    }
    if (is_rational) {
        add_rows(outer, "weights", spline.weights, 1);
    }
    const std::size_t components = spline.coefficients.size() / size_of(spline.basis);
    add_rows(node, "coefs", spline.coefficients, components).append_attribute("geoDim") =
        components;
}

void append_side(std::vector<double>& row, const Side& side, const Ids& ids) {
    row.insert(row.end(),
               {static_cast<double>(ids[side.patch]), 2.0 * side.axis + (side.high ? 2 : 1)});
}

/// After the two sides, each direction of the first patch has its direction on the second, and then
/// whether the two have the same orientation.
void add_interfaces(pugi::xml_node parent, const Geometry& geometry, int axes, const Ids& ids) {
    std::vector<double> rows;
    for (const auto& [first, second, second_axes, flipped] : geometry.interfaces) {
        append_side(rows, first, ids);
        append_side(rows, second, ids);
        std::vector<double> directions(axes);
        std::iota(directions.begin(), directions.end(), 0);
        std::vector<double> alike(axes, 1);
        for (int axis = 0; axis < geometry.axes(); ++axis) {
            const bool is_across = axis == first.axis;
            directions[axis] = is_across ? second.axis : second_axes[axis];
            alike[axis] = (is_across ? first.high == second.high : flipped[axis]) ? 0 : 1;
        }
        rows.insert(rows.end(), directions.begin(), directions.end());
        rows.insert(rows.end(), alike.begin(), alike.end());
    }
    if (!rows.empty()) {
        add_rows(parent, "interfaces", rows, 4 + 2 * axes);
    }
}

/// G+Smo wants each side that is not joined in some boundary, the ends of time included.
void add_boundaries(pugi::xml_node parent, const Geometry& geometry, int axes, const Ids& ids) {
    std::set<Side> unnamed;
    for (int patch = 0; patch < count(ids); ++patch) {
        for (int number = 1; number <= 2 * axes; ++number) {
            unnamed.insert(Side::numbered(number, patch));
        }
    }
    for (const Interface& interface : geometry.interfaces) {
        unnamed.erase(interface.first);
        unnamed.erase(interface.second);
    }
    const auto add = [&](const auto& sides) {
        std::vector<double> rows;
        for (const Side& side : sides) {
            append_side(rows, side, ids);
        }
        return add_rows(parent, "boundary", rows, 2);
    };
    for (const auto& [name, sides] : geometry.boundaries) {
        add(sides).append_attribute("name") = name.c_str();
        std::ranges::for_each(sides, [&](const Side& side) { unnamed.erase(side); });
    }
    if (!unnamed.empty()) {
        add(unnamed);
    }
}

void print(const pugi::xml_document& document, std::ostream& stream) {
    document.print(stream, "  ", pugi::format_default, pugi::encoding_utf8, 1);
}

} // namespace

GismoWriter::GismoWriter(std::ostream& stream, const Geometry& geometry)
    : stream_(&stream), geometry_(&geometry) {
    stream << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<xml>\n";
}

void GismoWriter::add(const std::string& label, const std::vector<SplineData>& patches) {
    pugi::xml_document document;
    Ids ids;
    for (int patch = 0; patch < count(patches); ++patch) {
        ids.push_back(next_id_ == 0 ? geometry_->patches[patch].number : next_id_ + patch);
        add_spline(document.root(), patches[patch], ids.back());
    }
    next_id_ = std::max<std::int64_t>(std::ranges::max(ids), 0) + 1;

    const int axes = count(patches.front().basis);
    pugi::xml_node whole = document.append_child("MultiPatch");
    whole.append_attribute("parDim") = axes;
    whole.append_attribute("id") = next_id_++;
    whole.append_attribute("label") = label.c_str();
    const bool is_range = std::ranges::is_sorted(ids) && ids.back() - ids.front() + 1 == count(ids);
    add_typed(whole, "patches", is_range ? "id_range" : "id_index").text() =
        fmt::to_string(fmt::join(is_range ? Ids{ids.front(), ids.back()} : ids, " ")).c_str();
    add_interfaces(whole, *geometry_, axes, ids);
    add_boundaries(whole, *geometry_, axes, ids);
    print(document, *stream_);
}

void GismoWriter::add_comment(const std::string& text) {
    pugi::xml_document document;
    if (is_utf8(text)) {
        document.append_child(pugi::node_comment).set_value((" " + text + " ").c_str());
    }
    print(document, *stream_);
}

void GismoWriter::finish() { *stream_ << "</xml>\n"; }

} // namespace iganet
