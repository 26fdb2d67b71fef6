#include "iganet/cad/dxf/parts.h"

#include <fmt/format.h>

#include "iganet/base/box_tree.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet::dxf {
namespace {

/// Of ISO A in millimetres or ANSI in inches, less a margin.
bool has_paper_size(Xy size) {
    const double longer = std::max(size.real(), size.imag());
    const double shorter = std::min(size.real(), size.imag());
    const auto fits = [&](Xy paper, double margin) {
        const auto is_near = [&](double side, double full) {
            return side < 1.002 * full && side > full - margin;
        };
        return is_near(longer, paper.real()) && is_near(shorter, paper.imag());
    };
    return std::ranges::any_of(
               std::array<Xy, 5>{{{297, 210}, {420, 297}, {594, 420}, {841, 594}, {1189, 841}}},
               [&](Xy paper) { return fits(paper, 41); }) ||
           std::ranges::any_of(
               std::array<Xy, 5>{{{11, 8.5}, {17, 11}, {22, 17}, {34, 22}, {44, 34}}},
               [&](Xy paper) { return fits(paper, 1.01); });
}

} // namespace

Nest::Nest(const Sheet& sheet, const Graph& graph) : sheet_(sheet), graph_(graph) {
    const auto add_of = [&](const auto& is_chosen) {
        std::vector<int> chosen = graph.all_edges();
        graph.spend(chosen.size());
        std::erase_if(chosen, [&](int edge) { return !is_chosen(edge); });
        add(peel(graph, chosen));
    };
    // Lines that merely touch a loop, as those of a dimension do, must not add to its area.
    add_of([&](int edge) { return graph.edges[edge].is_closed; });
    for (const int layer : sheet.region_layers) {
        add_of([&](int edge) { return graph.edges[edge].layers.contains(layer); });
    }
    // Copies of a part differ in area by rounding, and go by their places.
    const auto rank = [](const Contour& contour) {
        return std::round(1e7 * std::log(contour.area + 1e-300));
    };
    std::ranges::stable_sort(contours_, [&](const Contour& a, const Contour& b) {
        return rank(a) != rank(b) ? rank(a) > rank(b) : is_before(a.centre(), b.centre());
    });
    std::vector<Box> boxes;
    std::ranges::transform(contours_, std::back_inserter(boxes), &Contour::box);
    const BoxTree tree(boxes);
    children_.resize(contours_.size());
    std::vector<int> depths(contours_.size());
    for (int i = 0; i < count(contours_); ++i) {
        const std::vector<int> around = tree.around(point_at(contours_[i].inner_point), 0);
        const auto parent = std::find_if(around.rbegin(), around.rend(), [&](int other) {
            graph.spend(other < i ? contours_[other].polygon.size() / 4 : 1);
            return other < i && contours_[other].contains(contours_[i]);
        });
        (parent == around.rend() ? roots_ : children_[*parent]).push_back(i);
        depths[i] = parent == around.rend() ? 1 : depths[*parent] + 1;
        limits::require(depths[i], limits::nesting, "loops within each other");
    }
}

void Nest::add(std::vector<Contour> found) {
    for (Contour& contour : found) {
        if (std::set<int> own = contour.edges(); known_.insert(own).second) {
            edges_.merge(own);
            contours_.push_back(std::move(contour));
        }
    }
}

bool Nest::is_before(Xy a, Xy b) const {
    const auto key = [&](Xy place) {
        return std::pair(std::round(place.real() / graph_.rounding / 7.3), place.imag());
    };
    return key(a) < key(b);
}

bool Nest::is_rectangle(int contour) const {
    const Xy size = contours_[contour].size();
    return contours_[contour].area > (1 - 1e-5) * size.real() * size.imag();
}

bool Nest::is_frame(int contour, const Strays& strays) const {
    const Contour& frame = contours_[contour];
    if (children_[contour].empty() || !is_rectangle(contour)) {
        return false;
    }
    graph_.spend(sheet_.texts.size() + strays.broken.size());
    const bool has_title_block = std::ranges::any_of(strays.broken, [&](const BrokenLoop& loop) {
        return loop.is_attached && frame.contains(loop.contour);
    });
    const bool is_called_one = std::ranges::any_of(frame.layers, [&](int layer) {
        const std::string name = lower_case(sheet_.layers[layer]);
        return name.starts_with("frame") || name.starts_with("border");
    });
    return (has_title_block || is_called_one || has_paper_size(frame.size())) &&
           std::ranges::any_of(sheet_.texts, [&](Xy text) { return frame.contains(text); });
}

int Nest::layer_of_outline(int contour) const {
    const Contour& outline = contours_[contour];
    for (const int layer : outline.layers) {
        if (sheet_.region_layers.contains(layer)) {
            return layer;
        }
    }
    if (!outline.layers.empty()) {
        return *outline.layers.begin();
    }
    // It may run partly along regions, and have sides on layers of their own for their names.
    std::set<int> own = outline.edges();
    for (const int child : children_[contour]) {
        for (const Step& step : contours_[child].steps) {
            own.erase(step.edge);
        }
    }
    std::set<int> all;
    for (const int edge : own) {
        all.insert(graph_.edges[edge].layers.begin(), graph_.edges[edge].layers.end());
    }
    std::set<int> named = all;
    std::erase_if(named, [&](int layer) { return !sheet_.region_layers.contains(layer); });
    const std::set<int>& likely = named.empty() ? all : named;
    return likely.size() == 1 ? *likely.begin() : -1;
}

void Nest::fill(Part& part, int contour, int layer) const {
    const auto is_region = [&](int other) {
        return other != layer && sheet_.region_layers.contains(other);
    };
    for (const int child : children_[contour]) {
        const Contour& loop = contours_[child];
        const auto own = std::ranges::find_if(loop.layers, is_region);
        if (own != loop.layers.end()) {
            if (*own == part.layer) {
                part.doubt =
                    fmt::format("the loop around {} is on the outline's layer \"{}\", within the "
                                "region \"{}\", "
                                "so it may be a hole or a region; put it on a layer of its own",
                                spelt(loop.inner_point), sheet_.layers[*own], sheet_.layers[layer]);
            }
            part.regions.emplace_back(child, *own);
            fill(part, child, *own);
        } else if (loop.layers.empty() && (layer >= 0 || !children_[child].empty()) &&
                   std::ranges::all_of(loop.steps, [&](const Step& step) {
                       return std::ranges::any_of(graph_.edges[step.edge].layers, is_region);
                   })) {
            fill(part, child, layer); // It runs around several regions that touch.
        } else {
            part.holes.push_back(child);
        }
    }
}

void Nest::add_parts(int outline, std::vector<Part>& parts) const {
    Part part{.outline = outline, .layer = layer_of_outline(outline)};
    fill(part, outline, part.layer);
    const auto place = [&](int contour) { return contours_[contour].centre(); };
    std::ranges::stable_sort(part.holes, [&](Xy a, Xy b) { return is_before(a, b); }, place);
    parts.push_back(part);
    for (const int hole : part.holes) {
        for (const int island : children_[hole]) {
            const std::size_t position = parts.size();
            add_parts(island, parts);
            parts[position].remark = "within a hole";
        }
    }
}

std::vector<Part> Nest::parts(const Strays& strays) const {
    std::vector<Part> likely;
    std::vector<Part> unlikely;
    const auto add_unlikely = [&](int outline, const char* remark) {
        std::vector<Part> found;
        add_parts(outline, found);
        unlikely.push_back(found.front());
        unlikely.back().remark = remark;
    };
    std::vector<int> outermost = roots_;
    for (int i = 0; i < count(outermost); ++i) {
        const int contour = outermost[i];
        if (is_frame(contour, strays)) {
            add_unlikely(contour, "probably the sheet's frame");
            outermost.insert(outermost.end(), children_[contour].begin(), children_[contour].end());
            continue;
        }
        const std::size_t position = likely.size();
        add_parts(contour, likely);
        for (const int hole : likely[position].holes) {
            if (is_rectangle(contour) && !children_[hole].empty()) {
                add_unlikely(hole, "if the rectangle around it is a frame");
            }
        }
    }
    std::ranges::sort(likely, {}, &Part::outline);
    likely.insert(likely.end(), unlikely.begin(), unlikely.end());
    return likely;
}

} // namespace iganet::dxf
