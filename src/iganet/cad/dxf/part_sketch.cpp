#include "iganet/cad/dxf/part_sketch.h"

#include <fmt/format.h>

#include "iganet/base/text.h"

namespace iganet::dxf {
namespace {

/// Steps in a row along one segment.
struct Run {
    const Edge* edge = nullptr; ///< the first
    std::array<double, 2> range{};
    std::array<int, 2> nodes{};
};

class SketchMaker {
public:
    SketchMaker(const Nest& nest, const Graph& graph, const std::vector<std::string>& layers)
        : nest_(nest), graph_(graph), layers_(layers) {}

    Sketch make(const Part& part) {
        note(part.outline);
        for (const int hole : part.holes) {
            note(hole);
        }
        for (const auto& region : part.regions) {
            note(region.first);
        }
        Sketch sketch{.outline = loop(part.outline, part.layer, "outline")};
        sketch.outline.place = "the outline";
        for (const int hole : part.holes) {
            sketch.holes.push_back(loop(hole, -1, fmt::format("hole{}", sketch.holes.size() + 1)));
        }
        for (Loop& hole : sketch.holes) {
            for (Curve& curve : hole.curves) {
                curve.aliases = {"holes"};
            }
        }
        for (const auto& [contour, layer] : part.regions) {
            sketch.regions.push_back(loop(contour, layer, ""));
        }
        return sketch;
    }

private:
    void note(int contour) {
        for (const int index : nest_.contours()[contour].edges()) {
            const Edge& edge = graph_.edges[index];
            edges_at_[edge.nodes[0]].insert(index);
            edges_at_[edge.nodes[1]].insert(index);
            for (const int layer : edge.layers) {
                taken_.insert(lower_case(layers_[layer]));
            }
        }
    }

    /// Mends the cuts that only curves outside the part have made.
    [[nodiscard]] std::vector<Run> runs_of(const Contour& contour) const {
        const auto continues = [&](const Run& a, const Run& b) {
            return a.edge->segment == b.edge->segment && a.edge->layers == b.edge->layers &&
                   a.range[1] == b.range[0] && edges_at_.at(a.nodes[1]).size() == 2;
        };
        std::vector<Run> runs;
        for (const Step& step : contour.steps) {
            const Edge& edge = graph_.edges[step.edge];
            const Run run{&edge,
                          {edge.range[step.start], edge.range[1 - step.start]},
                          {step.from(graph_), step.to(graph_)}};
            if (!runs.empty() && continues(runs.back(), run)) {
                runs.back().range[1] = run.range[1];
                runs.back().nodes[1] = run.nodes[1];
            } else {
                runs.push_back(run);
            }
        }
        if (runs.size() > 1 && continues(runs.back(), runs.front())) {
            runs.front().range[0] = runs.back().range[0];
            runs.front().nodes[0] = runs.back().nodes[0];
            runs.pop_back();
        }
        const auto first = std::ranges::min_element(runs, [&](const Run& a, const Run& b) {
            return nest_.is_before(graph_.nodes[a.nodes[0]], graph_.nodes[b.nodes[0]]);
        });
        std::ranges::rotate(runs, first);
        return runs;
    }

    [[nodiscard]] std::vector<Segment> pieces_of(const Run& run) const {
        Segment segment = graph_.segments[run.edge->segment].between(run.range[0], run.range[1]);
        if (segment.is_conic() && run.nodes[0] == run.nodes[1]) {
            segment.sweep = std::copysign(full_turn, segment.sweep);
            return {segment};
        }
        return segment.refitted(graph_.nodes[run.nodes[0]], graph_.nodes[run.nodes[1]]);
    }

    [[nodiscard]] Loop loop(int index, int layer, const std::string& name) const {
        const Contour& contour = nest_.contours()[index];
        Loop result{.region = layer < 0 ? "" : layers_[layer]};
        result.place = fmt::format("{} around {}",
                                   name.empty() ? "the region \"" + result.region + "\"" : name,
                                   contour.spell_centre());
        const std::vector<Run> runs = runs_of(contour);
        for (int i = 0; i < count(runs); ++i) {
            std::vector<std::string> names;
            // Where a layer has the same name, it means what the user has put there.
            if (!name.empty() && !taken_.contains(name)) {
                names.push_back(name);
            }
            if (!name.empty() && runs.size() > 1) {
                names.push_back(fmt::format("{}:{}", name, i + 1));
            }
            for (const int own : runs[i].edge->layers) {
                names.push_back(layers_[own]);
            }
            for (const Segment& piece : pieces_of(runs[i])) {
                result.curves.push_back(piece.curve());
                result.curves.back().names = names;
            }
        }
        return result;
    }

    const Nest& nest_;
    const Graph& graph_;
    const std::vector<std::string>& layers_;
    std::map<int, std::set<int>> edges_at_; ///< those of the part, by node
    std::set<std::string> taken_;
};

} // namespace

Sketch sketch_of(const Part& part, const Nest& nest, const Graph& graph,
                 const std::vector<std::string>& layers) {
    return SketchMaker(nest, graph, layers).make(part);
}

} // namespace iganet::dxf
