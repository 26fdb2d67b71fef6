#include "iganet/plot/field_plot.h"

#include <algorithm>

#include "iganet/base/axes.h"
#include "iganet/plot/camera.h"

namespace iganet {
namespace {

constexpr Pixel max_room = {720, 620};
constexpr double left_margin = 110;
constexpr double right_margin = 170;

/// Eleven even samples of viridis, the colour map of Nathaniel Smith and Stéfan van der Walt (CC0).
constexpr std::array<Colour, 11> viridis = {{{0.267, 0.005, 0.329},
                                             {0.283, 0.141, 0.458},
                                             {0.254, 0.265, 0.530},
                                             {0.207, 0.372, 0.553},
                                             {0.164, 0.471, 0.558},
                                             {0.128, 0.567, 0.551},
                                             {0.135, 0.659, 0.518},
                                             {0.267, 0.749, 0.441},
                                             {0.478, 0.821, 0.318},
                                             {0.741, 0.873, 0.150},
                                             {0.993, 0.906, 0.144}}};

Colour colour_at(double share, double light = 1) {
    if (!std::isfinite(share)) {
        return {0.7, 0.7, 0.7};
    }
    const double place = std::clamp(share, 0.0, 1.0) * (count(viridis) - 1);
    const int below = std::min(static_cast<int>(place), count(viridis) - 2);
    Colour colour;
    for (int i = 0; i < 3; ++i) {
        colour[i] = light * std::lerp(viridis[below][i], viridis[below + 1][i], place - below);
    }
    return colour;
}

/// Collects facets, and hands them over from the farthest to the nearest (painter's algorithm).
class Scene {
public:
    Scene(const Camera& camera, const Scale& values) : camera_(&camera), values_(values) {}

    void add(const Sheet& sheet) {
        const int columns = sheet.columns;
        const int rows = count(sheet.points) / columns;
        for (int i = 0; i + 1 < columns && rows == 1; ++i) {
            add_band(sheet, i, i + 1, 3,
                     {colour_of(sheet.values[i]), colour_of(sheet.values[i + 1])}, 0);
        }
        for (int row = 0; row + 1 < rows; ++row) {
            for (int column = 0; column + 1 < columns; ++column) {
                const int first = row * columns + column;
                add_cell(sheet, {first, first + 1, first + columns + 1, first + columns},
                         {row == 0, column + 2 == columns, row + 2 == rows, column == 0});
            }
        }
    }

    void paint(Drawing& drawing) {
        std::ranges::stable_sort(facets_, {}, &std::pair<double, Facet>::first);
        for (const auto& entry : facets_) {
            drawing.facets.push_back(entry.second);
        }
    }

private:
    [[nodiscard]] Colour colour_of(double value, double light = 1) const {
        return colour_at(values_.share(value), light);
    }

    void add_cell(const Sheet& sheet, const std::array<int, 4>& corners,
                  const std::array<bool, 4>& is_rim) {
        std::array<Position, 4> seen{};
        // A stress has no value at a singular corner, which then takes a neighbour's.
        double any_value = NAN;
        for (int i = 0; i < 4; ++i) {
            seen[i] = camera_->see(sheet.points[corners[i]]);
            any_value = std::fmax(any_value, sheet.values[corners[i]]);
        }
        const auto [farthest, nearest] =
            std::minmax({seen[0][2], seen[1][2], seen[2][2], seen[3][2]});
        const double light = camera_->light_on(seen);
        Facet facet;
        for (int i = 0; i < 4; ++i) {
            const double value = sheet.values[corners[i]];
            facet.corners[i] = {seen[i][0], seen[i][1]};
            facet.colours[i] = colour_of(std::isnan(value) ? any_value : value, light);
            if (is_rim[i]) {
                add_band(sheet, corners[i], corners[(i + 1) % 4], 0.5, {ink, ink},
                         2 + nearest - farthest);
            }
        }
        add(facet, (farthest + nearest) / 2);
    }

    /// A line as a facet, so that nearer ones hide it. `lift` keeps it before its neighbours.
    void add_band(const Sheet& sheet, int from, int to, double half_width,
                  const std::array<Colour, 2>& colours, double lift) {
        const Position a = camera_->see(sheet.points[from]);
        const Position b = camera_->see(sheet.points[to]);
        const double scale = half_width / std::hypot(b[0] - a[0], b[1] - a[1]);
        const Pixel aside = {scale * (a[1] - b[1]), scale * (b[0] - a[0])};
        // Bands overlap a little, or a bend would leave a gap between them.
        const Pixel ahead = {aside.y / 4, -aside.x / 4};
        add({{{{a[0] + aside.x - ahead.x, a[1] + aside.y - ahead.y},
               {b[0] + aside.x + ahead.x, b[1] + aside.y + ahead.y},
               {b[0] - aside.x + ahead.x, b[1] - aside.y + ahead.y},
               {a[0] - aside.x - ahead.x, a[1] - aside.y - ahead.y}}},
             {colours[0], colours[1], colours[1], colours[0]}},
            std::max(a[2], b[2]) + lift);
    }

    void add(const Facet& facet, double nearness) {
        if (std::ranges::all_of(facet.corners,
                                [](const Pixel& at) { return std::isfinite(at.x + at.y); })) {
            facets_.emplace_back(nearness, facet);
        }
    }

    const Camera* camera_;
    Scale values_;
    std::vector<std::pair<double, Facet>> facets_;
};

void draw_colour_bar(Drawing& drawing, const PlotArea& bar, const std::string& name) {
    constexpr double steps = viridis.size() - 1;
    for (int i = 0; i < steps; ++i) {
        const double low = i / steps;
        const double high = (i + 1) / steps;
        drawing.facets.push_back(
            {{bar.at_shares(0, low), bar.at_shares(1, low), bar.at_shares(1, high),
              bar.at_shares(0, high)},
             {colour_at(low), colour_at(low), colour_at(high), colour_at(high)}});
    }
    for (const auto& [share, label] : bar.up.ticks(bar.size.y / 45)) {
        const Pixel foot = bar.at_shares(1, share);
        drawing.strokes.push_back({{foot, {foot.x + 5, foot.y}}});
        drawing.letterings.push_back(
            {.text = label, .at = {foot.x + 9, foot.y}, .anchor = 0, .room = 76});
    }
    drawing.letterings.push_back({.text = name,
                                  .at = {drawing.width - 20.0, bar.at_shares(0, 0.5).y},
                                  .size = 17,
                                  .room = bar.size.y + 60,
                                  .upwards = true});
}

} // namespace

Drawing plot_field(const FieldPlot& plot) {
    std::array<Scale, 3> bounds;
    Scale values;
    for (const Sheet& sheet : plot.sheets) {
        for (int i = 0; i < count(sheet.points); ++i) {
            values.include(sheet.values[i]);
            for (int axis = 0; axis < 3; ++axis) {
                bounds[axis].include(sheet.points[i][axis]);
            }
        }
    }
    Camera camera(bounds, plot.axes, plot.is_to_scale, max_room);
    const Pixel room = {std::max(camera.size().x, 460.0), std::max(camera.size().y, 240.0)};
    camera.centre_on({left_margin + room.x / 2, heading_height + room.y / 2});

    Drawing drawing = headed(static_cast<int>(left_margin + room.x + right_margin),
                             heading_height + room.y + 65, plot.heading);
    camera.draw_axes(drawing);
    Scene scene(camera, values.widened());
    for (const Sheet& sheet : plot.sheets) {
        scene.add(sheet);
    }
    scene.paint(drawing);
    draw_colour_bar(
        drawing, {{left_margin + room.x + 30, heading_height}, {22, room.y}, {}, values.widened()},
        plot.value + ", " + values.in_words());
    return drawing;
}

} // namespace iganet
