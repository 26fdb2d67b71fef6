#include "iganet/cad/dxf/dxf.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/cad/dxf/part_sketch.h"

namespace iganet::dxf {
namespace {

std::string unit_of(int code) {
    static const std::map<int, std::string> names = {
        {1, "inches"},       {2, "feet"},       {3, "miles"},      {4, "millimetres"},
        {5, "centimetres"},  {6, "metres"},     {7, "kilometres"}, {8, "microinches"},
        {9, "mils"},         {10, "yards"},     {11, "angstroms"}, {12, "nanometres"},
        {13, "micrometres"}, {14, "decimetres"}};
    return names.contains(code) ? names.at(code) : "";
}

/// Picks a part of the sheet, and refuses one that the drawing leaves in doubt.
class PartReader {
public:
    PartReader(const Sheet& sheet, const DxfOptions& options)
        : sheet_(sheet), options_(options), graph_(sheet, options.gap), nest_(sheet, graph_),
          strays_(graph_, nest_.edges()), parts_(nest_.parts(strays_)) {}

    Sketch read(std::vector<std::string>& notes) const {
        const Part& part = pick();
        refuse_broken_loops(part);
        refuse_crossings(part);
        refuse_open_regions(part);
        refuse_notches(part);
        if (!part.doubt.empty()) {
            throw InputError(part.doubt);
        }
        add_notes(part, notes);
        return sketch_of(part, nest_, graph_, sheet_.layers);
    }

private:
    [[nodiscard]] const Contour& contour(int index) const { return nest_.contours()[index]; }

    [[nodiscard]] std::string describe(const Part& part) const {
        const Contour& outline = contour(part.outline);
        return fmt::format("{:.4g} x {:.4g} around {}, with {}", outline.size().real(),
                           outline.size().imag(), outline.spell_centre(),
                           counted(count(part.holes), "hole"));
    }

    [[nodiscard]] std::string list_parts() const {
        constexpr int most = 40;
        std::string list;
        for (int i = 0; i < std::min(count(parts_), most); ++i) {
            const Part& part = parts_[i];
            list += fmt::format("\n  {}: {}", i + 1, describe(part));
            list += part.layer < 0 ? "" : ", on the layer \"" + sheet_.layers[part.layer] + "\"";
            list += part.remark.empty() ? "" : "; " + part.remark;
        }
        if (count(parts_) > most) {
            list += fmt::format("\n  and {} more", count(parts_) - most);
        }
        if (!strays_.broken.empty() && !strays_.broken.front().is_attached) {
            list += "\n  not closed: a loop with " + strays_.broken.front().describe_gap();
        }
        return list;
    }

    [[noreturn]] void refuse_open(const BrokenLoop& loop, std::string_view what) const {
        throw InputError(fmt::format(
            R"({} is open: it has {}. Close it in the drawing, set "geometry.gap" above that width, or leave its layer out of "geometry.layers")",
            what, loop.describe_gap()));
    }

    [[nodiscard]] const Part& pick() const {
        // Else the holes of an open outline would pass for parts.
        if (!strays_.broken.empty()) {
            const BrokenLoop& loop = strays_.broken.front();
            const auto is_inside = [&](const Part& part) {
                return loop.contour.contains(contour(part.outline));
            };
            if (std::ranges::all_of(parts_, is_inside) ||
                (parts_.size() == 1 && !options_.part && !loop.is_attached &&
                 loop.contour.area > contour(parts_[0].outline).area)) {
                refuse_open(loop, "the outline");
            }
        }
        if (parts_.empty()) {
            throw InputError(
                "it has no closed outline" +
                (strays_.ends.empty()
                     ? ""
                     : fmt::format("; its longest curve ends at {} and {}",
                                   spelt(strays_.ends[0][0]), spelt(strays_.ends[0][1]))));
        }
        const int number = options_.part.value_or(parts_.size() == 1 ? 1 : 0);
        if (number < 1 || number > count(parts_)) {
            throw InputError(fmt::format(
                "it has {}{}; pick one with \"geometry.part\":{}", counted(count(parts_), "part"),
                options_.part ? fmt::format(", not {}", number) : "", list_parts()));
        }
        return parts_[number - 1];
    }

    void refuse_broken_loops(const Part& part) const {
        const Contour& outline = contour(part.outline);
        for (const BrokenLoop& loop : strays_.broken) {
            graph_.spend(part.holes.size() + outline.polygon.size() + loop.contour.polygon.size());
            if (!loop.is_attached && loop.contour.contains(outline)) {
                refuse_open(loop, "the outline around this part");
            }
            if (!outline.contains(loop.contour)) {
                continue;
            }
            const auto explains = [&](int index) {
                const Contour& hole = contour(index);
                // A thread is drawn as most of a circle, close around its hole.
                const bool is_thread =
                    loop.centre && loop.contour.area < 2 * hole.area &&
                    std::abs(*loop.centre - hole.centre()) < 0.01 * hole.box.diagonal();
                return is_thread || hole.contains(loop.contour);
            };
            if (!loop.is_branch && std::ranges::any_of(part.holes, explains)) {
                continue;
            }
            if (!loop.is_attached) {
                refuse_open(loop, "a loop within the part");
            }
            throw InputError(fmt::format(
                "curves branch off at {} and {}, so it is unclear which area is the part. Remove "
                "them, or draw a region as a closed loop on a layer that \"materials\" names",
                spelt(loop.gap[0]), spelt(loop.gap[1])));
        }
    }

    [[nodiscard]] std::set<int> edges_of(const Part& part) const {
        std::set<int> edges = contour(part.outline).edges();
        for (const int hole : part.holes) {
            edges.merge(contour(hole).edges());
        }
        for (const auto& region : part.regions) {
            edges.merge(contour(region.first).edges());
        }
        return edges;
    }

    void refuse_crossings(const Part& part) const {
        if (const auto place = find_crossing(graph_, edges_of(part), nest_.edges())) {
            throw InputError(
                fmt::format("closed loops cross at {}. Trim them, or leave a layer out "
                            "of \"geometry.layers\"",
                            spelt(*place)));
        }
    }

    /// Such a loop might as well be meant for an area of the part.
    void refuse_notches(const Part& part) const {
        const std::set<int> rim = contour(part.outline).edges();
        for (const int hole : part.holes) {
            if (std::ranges::any_of(contour(hole).steps,
                                    [&](const Step& step) { return rim.contains(step.edge); })) {
                throw InputError(fmt::format(
                    R"(the loop around {} runs along the outline, so it is no hole. Trim it, or put it on another layer that "materials" names)",
                    contour(hole).spell_centre()));
            }
        }
    }

    void refuse_open_regions(const Part& part) const {
        std::set<int> open = sheet_.region_layers;
        open.erase(part.layer);
        for (const auto& region : part.regions) {
            open.erase(region.second);
        }
        const std::set<int> own = edges_of(part);
        for (const int index : graph_.all_edges()) {
            const Edge& edge = graph_.edges[index];
            for (const int layer : edge.layers) {
                if (open.contains(layer) &&
                    (own.contains(index) || !nest_.edges().contains(index))) {
                    throw InputError(
                        fmt::format("the curves of the layer \"{}\", as at {}, close no "
                                    "loop in the part; draw its region all around",
                                    sheet_.layers[layer], spelt(edge.polygon.front())));
                }
            }
        }
    }

    void add_notes(const Part& part, std::vector<std::string>& notes) const {
        const std::string unit = unit_of(sheet_.units);
        notes.push_back(
            fmt::format("the part is {}; {}", describe(part),
                        unit.empty() ? "the file names no unit" : "the file's unit is " + unit));
        if (!sheet_.skipped.empty()) {
            notes.push_back(sheet_.describe_skipped());
        }
        if (!strays_.ends.empty()) {
            notes.push_back(fmt::format("skipped {} that no loop needs, the longest from {} to {}",
                                        counted(count(strays_.ends), "open curve"),
                                        spelt(strays_.ends[0][0]), spelt(strays_.ends[0][1])));
        }
        if (graph_.duplicates > 0) {
            notes.push_back("skipped " + counted(graph_.duplicates, "duplicate curve"));
        }
        if (!graph_.closed_gaps.empty()) {
            const auto [width, place] =
                std::ranges::max(graph_.closed_gaps, {}, &std::pair<double, Xy>::first);
            notes.push_back(fmt::format("closed {}, the widest of {:.3g} at {}",
                                        counted(count(graph_.closed_gaps), "gap"), width,
                                        spelt(place)));
        }
        std::set<std::string> of_holes;
        for (const int hole : part.holes) {
            for (const int layer : contour(hole).layers) {
                if (layer != part.layer && !sheet_.region_layers.contains(layer)) {
                    of_holes.insert("\"" + sheet_.layers[layer] + "\"");
                }
            }
        }
        if (!of_holes.empty()) {
            notes.push_back(fmt::format(
                "the loops on {} are holes; those of a layer that \"materials\" names are regions",
                join({of_holes.begin(), of_holes.end()})));
        }
        if (!part.regions.empty()) {
            notes.push_back(fmt::format("took {} for regions, as \"materials\" names their layers",
                                        counted(count(part.regions), "loop")));
        }
    }

    const Sheet& sheet_;
    const DxfOptions& options_;
    Graph graph_;
    Nest nest_;
    Strays strays_;
    std::vector<Part> parts_;
};

} // namespace
} // namespace iganet::dxf

namespace iganet {

Sketch read_dxf(std::string_view text, const DxfOptions& options, std::vector<std::string>& notes) {
    const dxf::Sheet sheet = dxf::read_sheet(text, options);
    const std::string skipped = sheet.skipped.empty() ? "" : "\n  " + sheet.describe_skipped();
    if (sheet.segments.empty()) {
        throw InputError("it has no closed outline, nor any line, arc or spline" + skipped);
    }
    Sketch sketch;
    try {
        sketch = dxf::PartReader(sheet, options).read(notes);
    } catch (const InputError& error) { // What is missing may be among what was skipped.
        throw InputError(error.what() + skipped);
    }
    // A region goes by the name that the config has for it.
    const auto respell = [&](Loop& loop) {
        for (const std::string& name : options.regions) {
            loop.region = lower_case(name) == lower_case(loop.region) ? name : loop.region;
        }
    };
    respell(sketch.outline);
    std::ranges::for_each(sketch.regions, respell);
    return sketch;
}

} // namespace iganet
