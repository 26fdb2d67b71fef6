#include "iganet/plot/part_plot.h"

#include <numbers>

#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/plot/label_layout.h"
#include "iganet/plot/part_raster.h"

namespace iganet {
namespace {

constexpr int page_width = 1500;
constexpr double label_size = 14;
constexpr double widest_label = 260;
constexpr double caption_height = 26;
constexpr double footer_line = 24;
constexpr Colour white = {1, 1, 1};
/// A view shows a face well if it has this share of the pixels of the best view, or so many.
constexpr double well_seen = 0.3;
constexpr double enough_pixels = 2500;
/// More regions are hard to tell apart by a legend alone.
constexpr int plain_zones = 6;

/// Either the faces or the zones of a part, as what some views name.
struct Subject {
    std::string noun;
    const std::vector<PartModel::Group>* groups;
    std::vector<int> keys;   ///< [piece]: its group, or -1
    std::vector<int> pieces; ///< those that are drawn
    int most_views;
};

Subject subject_of(const PartModel& model, bool of_faces) {
    Subject subject{of_faces ? "sides" : "regions", of_faces ? &model.faces : &model.zones};
    subject.most_views = (of_faces ? 4 : 2) * (model.dimension == 3 ? 3 : 1);
    for (const PartModel::Piece& piece : model.pieces) {
        const int key = of_faces ? piece.face : piece.zone;
        if (key >= 0 || (of_faces && !model.is_solid)) {
            subject.pieces.push_back(count(subject.keys));
        }
        subject.keys.push_back(key);
    }
    return subject;
}

class PartPlotter {
public:
    PartPlotter(const PartModel& model, const Heading& heading)
        : model_(&model), drawing_(headed(page_width, 0, heading)) {
        constexpr double quarter = std::numbers::pi / 2;
        if (!is_in_space()) {
            constexpr double margin = 100;
            constexpr double width = page_width - 150;
            double half = 0.01;
            for (const PartModel::Piece& piece : model.pieces) {
                for (const Position& point : piece.points) {
                    half = std::fmax(half, point[1]);
                }
            }
            const double height = std::min(2 * half * (width - 2 * margin) + 2 * margin, 1000.0);
            views_.emplace_back(model, 0, quarter, Pixel{width, std::round(height)}, margin);
            return;
        }
        const auto add = [&](double yaw, double pitch) {
            views_.emplace_back(model, yaw, pitch, Pixel{page_width / 2.0 - 10, 600}, 55);
        };
        for (const double pitch : {0.55, -0.55, 0.15}) {
            for (int turn = 0; turn < 4; ++turn) {
                add((pitch == 0.15 ? 0.2 : 0.6) + turn * quarter, pitch);
            }
        }
        add(0.2, 1.3);
        add(0.2, -1.3);
    }

    Drawing plot() {
        const int zones = count(model_->zones);
        if (zones > (model_->is_solid ? 1 : plain_zones)) {
            name_all(subject_of(*model_, false));
        }
        name_all(subject_of(*model_, true));
        bottom_ += 20;
        if (zones > 1) {
            draw_legend();
        } else if (!model_->region_names.empty()) {
            footer_.push_back("All of it is in the region " + model_->zones.front().label);
        }
        explain_wider_names();
        for (const std::string& line : footer_) {
            write(line, {30, bottom_}, page_width - 60);
            bottom_ += footer_line;
        }
        drawing_.height = static_cast<int>(bottom_);
        return std::move(drawing_);
    }

private:
    [[nodiscard]] bool is_in_space() const { return model_->dimension == 3; }

    void write(const std::string& text, const Pixel& at, double room) {
        drawing_.letterings.push_back({.text = text, .at = at, .anchor = 0, .room = room});
    }

    /// [view][group]: the pixels that show it.
    [[nodiscard]] std::vector<std::vector<int>> survey(const Subject& subject,
                                                       const std::vector<int>& pieces) const {
        std::vector<std::vector<int>> seen;
        for (const PartView& view : views_) {
            std::vector<int>& pixels = seen.emplace_back(subject.groups->size());
            const PartRaster raster(*model_, view, pieces);
            for (const int owner : raster.owners()) {
                if (owner >= 0 && subject.keys[owner] >= 0) {
                    ++pixels[subject.keys[owner]];
                }
            }
        }
        return seen;
    }

    /// The view that shows the most of the groups that are `left` well, and those, largest first.
    [[nodiscard]] std::pair<int, std::vector<int>>
    best_view(const std::vector<std::vector<int>>& seen, const std::set<int>& left,
              bool is_first) const {
        std::pair<int, std::vector<int>> best;
        for (int view = 0; view < (is_first ? 1 : count(views_)); ++view) {
            std::vector<int> groups;
            std::ranges::copy_if(left, std::back_inserter(groups), [&](int group) {
                return std::ranges::all_of(seen, [&](const std::vector<int>& other) {
                    return seen[view][group] > std::min(well_seen * other[group], enough_pixels);
                });
            });
            if (groups.size() > best.second.size()) {
                best = {view, groups};
            }
        }
        std::ranges::stable_sort(best.second, std::greater(),
                                 [&](int group) { return seen[best.first][group]; });
        best.second.resize(std::min(count(best.second), is_in_space() ? 40 : 250));
        return best;
    }

    // A greedy cover. When no view shows what is left, all that has a label is taken away.
    void name_all(const Subject& subject) {
        std::set<int> left;
        for (int group = 0; group < count(*subject.groups); ++group) {
            left.insert(group);
        }
        std::vector<int> pieces = subject.pieces;
        std::vector<std::vector<int>> seen = survey(subject, pieces);
        for (int drawn = 0; drawn < subject.most_views && (drawn == 0 || !left.empty()); ++drawn) {
            auto [view, groups] = best_view(seen, left, drawn == 0);
            if (groups.empty() && drawn > 0) {
                std::erase_if(pieces, [&](int i) { return !left.contains(subject.keys[i]); });
                seen = survey(subject, pieces);
                std::tie(view, groups) = best_view(seen, left, false);
                if (groups.empty()) {
                    break;
                }
            }
            for (const int group : draw_view(subject, views_[view], pieces, groups)) {
                left.erase(group);
            }
        }
        std::vector<std::string> missing;
        for (const int group : left) {
            missing.push_back((*subject.groups)[group].label);
        }
        if (!missing.empty()) {
            footer_.push_back(
                fmt::format("{} of the {} found no room; an .html picture has all: {}",
                            missing.size(), subject.noun, join(missing)));
        }
    }

    /// The corner of the next view, under its caption.
    Pixel next_corner(const PartView& view, const std::string& caption) {
        const bool is_right = is_in_space() && views_drawn_++ % 2 == 1;
        const double height = caption_height + view.size().y + (is_in_space() ? 10 : 55);
        bottom_ += is_right ? 0 : height;
        const Pixel corner = {is_in_space() ? (is_right ? page_width / 2.0 : 10) : 110,
                              bottom_ - height + caption_height};
        write(caption, {corner.x + (is_in_space() ? 20 : 0), corner.y - 14}, view.size().x);
        return corner;
    }

    /// Returns the groups whose labels found room.
    std::vector<int> draw_view(const Subject& subject, const PartView& view,
                               const std::vector<int>& pieces, const std::vector<int>& groups) {
        const bool is_peeled = pieces.size() < subject.pieces.size();
        const Pixel corner =
            next_corner(view, (is_peeled ? "Hidden " : "The ") + subject.noun +
                                  (is_peeled ? ", with the others faded out" : ""));
        Bitmap bitmap{corner, supersampling * static_cast<int>(view.size().x)};
        bitmap.pixels.assign(static_cast<std::size_t>(bitmap.columns) * supersampling *
                                 static_cast<int>(view.size().y),
                             0xffffff);
        if (is_peeled) {
            paint_pieces(bitmap, subject, view, subject.pieces, 0.18);
        }
        paint_pieces(bitmap, subject, view, pieces, 1);
        drawing_.bitmaps.push_back(std::move(bitmap));

        const PartRaster raster(*model_, view, pieces);
        std::vector<int> keys = raster.owners();
        for (int& key : keys) {
            key = key < 0 ? LabelLayout::background : subject.keys[key];
        }
        LabelLayout layout(std::move(keys), raster.columns(), groups,
                           !model_->is_solid && subject.groups == &model_->faces);
        if (is_in_space()) {
            const Pixel origin = {48, view.size().y - 48};
            layout.reserve(origin, {90, 90});
            draw_compass(view, {corner.x + origin.x, corner.y + origin.y});
        } else {
            draw_axes(view, corner);
        }
        std::vector<int> placed;
        for (const int key : groups) {
            const PartModel::Group& group = (*subject.groups)[key];
            const Pixel size = {std::min(text_width(group.label, label_size), widest_label) + 14,
                                label_size + 8};
            if (const auto placement = layout.place(key, size)) {
                draw_label(group, *placement, size, corner);
                placed.push_back(key);
            }
        }
        return placed;
    }

    void paint_pieces(Bitmap& bitmap, const Subject& subject, const PartView& view,
                      const std::vector<int>& pieces, double opacity) const {
        // Lines also part the zones of a sheet whose sides are the subject.
        std::vector<int> keys = subject.keys;
        for (int i = 0; i < count(keys); ++i) {
            keys[i] = keys[i] >= 0 ? keys[i] : -1 - model_->pieces[i].zone;
        }
        const PartRaster raster(*model_, view, pieces, supersampling);
        for (int pixel = 0; pixel < count(bitmap.pixels); ++pixel) {
            const int owner = raster.owners()[pixel];
            if (owner < 0) {
                continue;
            }
            const int key = keys[owner];
            const PartModel::Group& group =
                key >= 0 ? (*subject.groups)[key] : model_->zones[-1 - key];
            std::uint32_t packed = 0;
            for (const double channel : raster.shade(pixel, group.colour, keys)) {
                packed = packed << 8U |
                         static_cast<std::uint32_t>(255 * std::lerp(1.0, channel, opacity));
            }
            bitmap.pixels[pixel] = packed;
        }
    }

    void draw_box(const Pixel& centre, const Pixel& size, const Colour& colour) {
        drawing_.strokes.push_back(
            {{{centre.x - size.x / 2, centre.y}, {centre.x + size.x / 2, centre.y}},
             colour,
             size.y});
    }

    void draw_label(const PartModel::Group& group, LabelLayout::Placement placement,
                    const Pixel& size, const Pixel& corner) {
        for (Pixel& end : placement.leader) {
            end = {corner.x + end.x, corner.y + end.y};
        }
        if (!placement.leader.empty()) {
            drawing_.strokes.push_back({placement.leader, ink, 1.2});
            draw_box(placement.leader.front(), {4, 4}, ink);
        }
        const Pixel centre = {corner.x + placement.centre.x, corner.y + placement.centre.y};
        draw_box(centre, size, group.colour);
        draw_box(centre, {size.x - 5, size.y - 5}, white);
        drawing_.letterings.push_back(
            {.text = group.label, .at = centre, .size = label_size, .room = widest_label + 10});
    }

    void draw_compass(const PartView& view, const Pixel& origin) {
        const Position zero = view.see({});
        for (int axis = 0; axis < 3; ++axis) {
            Position unit{};
            unit[axis] = 1 / view.zoom();
            const Position seen = view.see(unit);
            const auto at = [&](double reach) {
                return Pixel{origin.x + reach * (seen[0] - zero[0]),
                             origin.y + reach * (seen[1] - zero[1])};
            };
            drawing_.strokes.push_back({{origin, at(28)}});
            drawing_.letterings.push_back({.text = {"xyz"[axis]}, .at = at(38)});
        }
    }

    void draw_axes(const PartView& view, const Pixel& corner) {
        std::array<Scale, 2> scales;
        for (int axis = 0; axis < model_->dimension; ++axis) {
            const double half = (axis == 0 ? view.size().x : view.size().y) / 2 / view.zoom();
            scales[axis].include(model_->centre[axis] - half * model_->units[axis]);
            scales[axis].include(model_->centre[axis] + half * model_->units[axis]);
        }
        PlotArea{corner, view.size(), scales[0], scales[1]}.draw_axes(
            drawing_, "x", model_->dimension == 1 ? "" : "y");
        drawing_.behind.clear(); // A grid would cross the part.
    }

    void draw_legend() {
        constexpr int most_entries = 60;
        constexpr double first = 110;
        write("Regions", {30, bottom_}, first);
        double x = first;
        for (int zone = 0; zone < std::min(count(model_->zones), most_entries); ++zone) {
            const PartModel::Group& group = model_->zones[zone];
            const double width = 50 + std::min(text_width(group.label, 15), widest_label);
            if (x + width > page_width) {
                x = first;
                bottom_ += footer_line;
            }
            draw_box({x + 9, bottom_}, {18, 18}, ink);
            draw_box({x + 9, bottom_}, {16, 16}, group.colour);
            write(group.label, {x + 25, bottom_}, widest_label + 10);
            x += width;
        }
        bottom_ += footer_line;
    }

    /// Those of several faces, which no label shows.
    void explain_wider_names() {
        constexpr std::size_t most_lines = 16;
        std::vector<std::string> stems;
        for (const auto& [name, faces] : model_->side_names) {
            std::vector<std::string> labels;
            for (const int face : faces) {
                labels.push_back(model_->faces[face].label);
            }
            const auto extends = [stem = name + ":"](const std::string& label) {
                return label.find(stem) != std::string::npos;
            };
            if (labels.size() > 1 && std::ranges::all_of(labels, extends)) {
                stems.push_back('"' + name + '"');
            } else if (labels.size() > 1 && labels.size() == model_->faces.size()) {
                footer_.push_back(fmt::format(R"("{}" is all these sides)", name));
            } else if (labels.size() > 1 && footer_.size() < most_lines) {
                footer_.push_back(fmt::format(R"("{}" is {})", name, join(labels, " + ")));
            }
        }
        if (!stems.empty()) {
            footer_.push_back("A name up to its colon is all the sides that start with it: " +
                              join(stems));
        }
    }

    const PartModel* model_;
    Drawing drawing_;
    std::vector<PartView> views_; ///< to choose from; the first is always drawn
    int views_drawn_ = 0;
    double bottom_ = heading_height - 10; ///< of what has been drawn
    std::vector<std::string> footer_;
};

} // namespace

Drawing plot_part(const PartModel& model, const Heading& heading) {
    return PartPlotter(model, heading).plot();
}

} // namespace iganet
