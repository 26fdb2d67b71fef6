#include "iganet/plot/curve_plot.h"

#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// After Okabe and Ito, whose colours stay apart for the colour-blind.
constexpr std::array<Colour, max_series> series_colours = {{{0, 0.45, 0.70},
                                                            {0.84, 0.37, 0},
                                                            {0, 0.62, 0.45},
                                                            {0.80, 0.47, 0.65},
                                                            {0.90, 0.62, 0},
                                                            {0.34, 0.71, 0.91},
                                                            {0, 0, 0},
                                                            {0.55, 0.55, 0.55}}};

void draw_curve(Drawing& drawing, const PlotArea& area, const PlotCurve& curve) {
    const Stroke empty{{}, series_colours.at(curve.series), 2};
    drawing.strokes.push_back(empty);
    for (int i = 0; i < count(curve.x); ++i) {
        if (std::isfinite(curve.y[i]) && curve.as_marks) {
            constexpr double arm = 4;
            const auto [x, y] = area.at(curve.x[i], curve.y[i]);
            drawing.strokes.push_back({{{x - arm, y - arm}, {x + arm, y + arm}}, empty.colour, 2});
            drawing.strokes.push_back({{{x - arm, y + arm}, {x + arm, y - arm}}, empty.colour, 2});
        } else if (std::isfinite(curve.y[i])) {
            drawing.strokes.back().points.push_back(area.at(curve.x[i], curve.y[i]));
        } else {
            drawing.strokes.push_back(empty);
        }
    }
}

} // namespace

Drawing plot_curves(const Heading& heading, const std::string& axis,
                    const std::vector<Panel>& panels, const std::vector<std::string>& legend) {
    constexpr double left = 110;
    constexpr double width = 850;
    constexpr double gap = 40;
    constexpr double line = 22;
    const double height = std::max(160, 480 / count(panels));
    const double bottom = heading_height + count(panels) * (height + gap) + 30;
    Drawing drawing = headed(1000, bottom + line * count(legend), heading);
    for (int i = 0; i < count(panels); ++i) {
        Scale across;
        Scale up;
        for (const PlotCurve& curve : panels[i].curves) {
            for (int point = 0; point < count(curve.x); ++point) {
                across.include(curve.x[point]);
                up.include(curve.y[point]);
            }
        }
        const PlotArea area{{left, heading_height + i * (height + gap)},
                            {width, height},
                            across.widened(),
                            up.widened(0.05)};
        area.draw_axes(drawing, i + 1 == count(panels) ? axis : "", panels[i].name);
        for (const PlotCurve& curve : panels[i].curves) {
            draw_curve(drawing, area, curve);
        }
    }
    for (int i = 0; i < count(legend); ++i) {
        const double y = bottom + line * i;
        drawing.strokes.push_back({{{left, y}, {left + 30, y}}, series_colours.at(i), 3});
        drawing.letterings.push_back(
            {.text = legend[i], .at = {left + 40, y}, .anchor = 0, .room = width - 40});
    }
    return drawing;
}

} // namespace iganet
