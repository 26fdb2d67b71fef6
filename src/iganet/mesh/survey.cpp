#include "iganet/mesh/survey.h"

#include <deque>

#include "iganet/mesh/formula_bounds.h"
#include "iganet/mesh/poles.h"

namespace iganet {
namespace {

/// The boxes that one region may take in one case, and the thinnest, as a share of its axis.
constexpr int max_surveyed_boxes = 12000;
constexpr double min_box_share = 0x1p-33;
/// A longer formula gets fewer boxes.
constexpr double long_formula_nodes = 3000;
/// Where switches meet, as at a corner, the search ends earlier along all but the thinnest axis.
constexpr double min_corner_share = 0x1p-24;
/// Along a switch that cuts elements, what is nested is sought in boxes down to this share.
constexpr double min_share_beside_cut = 1.0 / 32;
/// A level is flat if its second differences are at most this share of its range.
constexpr double flat_share = 0.25;
/// The roots along a line differ by at most these shares: of the axis, and of the box across it.
constexpr double max_line_deviation = 1e-5;
constexpr double max_line_slope = 1e-3;
/// Shares of an axis: within the first, lines are one; a jump is measured over twice the second.
constexpr double line_rounding = 1e-10;
constexpr double jump_reach = 2e-11;
/// A kink is measured over this share of a box.
constexpr double kink_reach = 1e-3;
/// Smaller shares of a value are rounding.
constexpr double value_rounding = 1e-10;
/// A peak counts if its second difference has these shares: of its value, and with its volume of
/// the formula's integral.
constexpr double min_peak_share = 1e-3;
constexpr double min_peak_weight = 1e-6;
/// A small cut needs so many cells across it.
constexpr int cells_across_cut = 4;
/// An element may hold so many of the boxes that part a cut from the next.
constexpr double boxes_in_element = 6;
/// If so many times more boxes are left than cuts were found in, the formula was not followed.
constexpr int max_leftover_ratio = 3;
/// So many of those that are left stand for all.
constexpr int followed_boxes = 48;

/// One region in one case.
class RegionSurvey {
public:
    RegionSurvey(const FormulaBounds& bounds, const PatchWindow& window, DataTerm::Role role)
        : bounds_(&bounds), window_(&window), role_(role) {}

    Sighting run() {
        for (const Box& box : window_->first_boxes()) {
            open_.push_back({box});
        }
        visit_open(most_boxes());
        if (!open_.empty() && cut_boxes_ == 0) {
            extrapolate_peaks();
        }
        if (count(open_) > max_leftover_ratio * cut_boxes_) {
            found_.too_intricate = window_->image(open_.front().box.low);
        }
        for (const Cell& cell : open_) {
            for (const int axis : window_->axes()) {
                cut_ranges_.at(axis).push_back({cell.box.low[axis], cell.box.high[axis]});
            }
        }
        for (const auto& [weight, peak] : peaks_) {
            if (weight.plain > min_peak_weight * total_.plain ||
                weight.inverse > min_peak_weight * total_.inverse) {
                found_.peaks.push_back(peak);
            }
        }
        gather_cuts();
        if (auto& thin = found_.thin_cut) {
            thin->size = boxes_in_element * cut_width_ / cut_extent_ * window_->length(thin->axis);
        }
        return found_;
    }

private:
    using Level = FormulaBounds::Level;
    using View = FormulaBounds::View;

    struct Cell {
        Box box;
        std::array<bool, max_axes> is_fast{}; ///< whether a smooth function has split the axis
    };

    /// In the integral of the formula, and in that of its inverse, as a dip in a conductivity has.
    struct Weight {
        double plain = 0;
        double inverse = 0;
    };

    /// Where a level crosses a box. Sides count those of the window.
    struct Crossing {
        Level level;
        int side = 0;
        std::vector<Point> roots; ///< one for a cut
        bool is_line = false;
        Interval range; ///< of its roots along that axis
    };

    [[nodiscard]] int axis_of(int side) const { return window_->axes()[side]; }
    [[nodiscard]] double share(const Box& box, int axis) const {
        return (box.high[axis] - box.low[axis]) / window_->length(axis);
    }

    void split(Cell cell, int side, bool is_fast) {
        const int axis = axis_of(side);
        if (share(cell.box, axis) > min_box_share) {
            cell.is_fast.at(axis) = cell.is_fast.at(axis) || is_fast;
            Cell upper = cell;
            cell.box.high[axis] = upper.box.low[axis] =
                std::midpoint(cell.box.low[axis], cell.box.high[axis]);
            open_.insert(open_.end(), {cell, upper});
        }
    }

    [[nodiscard]] int most_boxes() const {
        const double share = std::min(1.0, long_formula_nodes / (bounds_->root() + 1));
        return static_cast<int>(max_surveyed_boxes * share * share);
    }

    void visit_open(int most) {
        for (int seen = 0; !open_.empty() && seen < most; ++seen) {
            const Cell cell = open_.front();
            open_.pop_front();
            visit(cell);
        }
    }

    /// A long smooth ridge takes too many boxes. If some of those left can be followed to the end,
    /// the others are taken to need cells as small as they do.
    void extrapolate_peaks() {
        const std::deque<Cell> left = std::exchange(open_, {});
        for (int i = 0; i < count(left); i += parts_of(count(left), followed_boxes)) {
            open_.push_back(left[i]);
        }
        visit_open(most_boxes() / 2);
        if (!open_.empty() || cut_boxes_ > 0) {
            open_ = left;
            return;
        }
        std::map<int, Stretch> finest;
        for (const auto& [weight, peak] : peaks_) {
            Stretch& known = finest.try_emplace(peak.axis, peak).first->second;
            known = peak.size < known.size ? peak : known;
        }
        for (const Cell& cell : left) {
            for (const auto& [axis, peak] : finest) {
                found_.peaks.push_back(
                    {axis, {cell.box.low[axis], cell.box.high[axis]}, peak.size, peak.physical});
            }
        }
        open_ = finest.empty() ? left : open_;
    }

    void visit(const Cell& cell) {
        const std::vector<Point> points = window_->images(cell.box);
        const View view = bounds_->look(points, count(window_->axes()));
        if (view.too_fast) {
            if (const int side = view.of(*view.too_fast).steepest_axis();
                share(cell.box, axis_of(side)) > min_box_share) {
                split(cell, side, true);
                return;
            }
            // It is as sharp as a jump, and is found as one only if it has a switch.
            if (view.levels.empty()) {
                found_.too_intricate = points.front();
            }
        }
        std::vector<Crossing> crossings;
        for (const Level& level : view.levels) {
            const Lattice lattice = view.of(level.node);
            const Interval range = lattice.range();
            if (!(range.width() > 1e-15 * range.magnitude())) {
                continue;
            }
            // The tip of a cone, as of abs(x) - w, may reach zero between samples that do not.
            const double distance = std::max(range.low - level.whole, level.whole - range.high);
            if (view.has_several_steps || lattice.bend() > flat_share * range.width() ||
                (distance > 0 && distance < 2 * lattice.bend())) {
                split(cell, lattice.steepest_axis(), false);
                return;
            }
            if (range.holds(level.whole) && !add_crossings(cell.box, lattice, level, crossings)) {
                split(cell, widest_side(cell.box, {&lattice, 1}), false);
                return;
            }
        }
        if (const auto side = side_that_hides(view, crossings)) {
            split(cell, *side, false);
            return;
        }
        if (const auto side = side_to_part(cell.box, view, crossings)) {
            if (*side >= 0) {
                split(cell, *side, false);
            }
            return;
        }
        if (view.has_nested && !view.levels.empty() &&
            splits_for_nested(cell, view.of(view.levels.front().node), crossings)) {
            return;
        }
        const Lattice formula = view.of(bounds_->root());
        for (const Crossing& crossing : crossings) {
            record(cell.box, formula, crossing);
        }
        if (!view.too_fast && !view.has_nested) {
            note_peak(cell, formula, points[points.size() / 2]);
        }
    }

    /// A step may hide what is nested in it. The parts on both sides of a line are looked at anew;
    /// a box with a cut is split in its place, up to a limit.
    bool splits_for_nested(const Cell& cell, const Lattice& level,
                           const std::vector<Crossing>& crossings) {
        if (crossings.empty() || !crossings.front().is_line) {
            const int side =
                crossings.empty() ? level.steepest_axis() : widest_side(cell.box, {&level, 1});
            const bool splits =
                crossings.empty() || share(cell.box, axis_of(side)) > min_share_beside_cut;
            if (splits) {
                split(cell, side, false);
            }
            return splits;
        }
        const int axis = axis_of(crossings.front().side);
        const double margin = jump_reach * window_->length(axis);
        std::array parts = {cell, cell};
        parts[0].box.high[axis] = crossings.front().range.low - margin;
        parts[1].box.low[axis] = crossings.front().range.high + margin;
        std::ranges::copy_if(parts, std::back_inserter(open_), [&](const Cell& part) {
            return share(part.box, axis) > min_box_share;
        });
        return false;
    }

    /// That of a crossing at which another level has a sign that none of its samples has.
    [[nodiscard]] std::optional<int> side_that_hides(const View& view,
                                                     const std::vector<Crossing>& crossings) const {
        for (const Level& level : view.levels) {
            const Interval range = view.of(level.node).range();
            for (const Crossing& crossing : crossings) {
                if (!range.holds(level.whole) &&
                    (value_at(level.node, crossing.roots.front()) - level.whole) *
                            (range.low - level.whole) <
                        0) {
                    return crossing.side;
                }
            }
        }
        return std::nullopt;
    }

    /// The relatively longest among those along which one of the levels varies.
    [[nodiscard]] int widest_side(const Box& box, std::span<const Lattice> levels) const {
        int widest = levels.front().steepest_axis();
        for (const Lattice& level : levels) {
            for (int side = 0; side < level.axes; ++side) {
                if (level.slope(side) > max_line_slope * level.range().width() &&
                    share(box, axis_of(side)) > share(box, axis_of(widest))) {
                    widest = side;
                }
            }
        }
        return widest;
    }

    /// None if the box has one cut, or at most one line on each axis; -1 to give up.
    [[nodiscard]] std::optional<int> side_to_part(const Box& box, const View& view,
                                                  const std::vector<Crossing>& crossings) const {
        for (const Crossing& one : crossings) {
            for (const Crossing& other : std::span(crossings.data(), &one)) {
                const int axis = axis_of(one.side);
                const bool coincide = one.side == other.side && one.is_line == other.is_line &&
                                      std::abs(one.roots[0][axis] - other.roots[0][axis]) <
                                          line_rounding * window_->length(axis) &&
                                      std::abs(one.range.width() - other.range.width()) <
                                          line_rounding * window_->length(axis);
                if (one.is_line && other.is_line) {
                    if (one.side == other.side && !coincide) {
                        return one.side;
                    }
                } else if (!coincide) {
                    const int side = widest_side(
                        box, std::array{view.of(one.level.node), view.of(other.level.node)});
                    return share(box, axis_of(side)) > min_corner_share ? side : -1;
                }
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] double value_at(int node, const Point& at) const {
        return bounds_->values_at(window_->image(at))[node];
    }

    /// By the Illinois method, between the ends of a row.
    [[nodiscard]] Point root_in(const Box& box, const Lattice& lattice, const Level& level,
                                int side, int row) const {
        const int axis = axis_of(side);
        Point at = window_->lattice_point(box, row);
        std::array ends = {box.low[axis], box.high[axis]};
        std::array values = {lattice.values[row] - level.whole,
                             lattice.values[row + 2 * Lattice::stride(side)] - level.whole};
        if (values[0] * values[1] > 0) {
            at[axis] = ends.at(std::abs(values[0]) < std::abs(values[1]) ? 0 : 1);
            return at;
        }
        const double scale = std::abs(values[1] - values[0]);
        for (int step = 0, last = -1; step < 60; ++step) {
            at[axis] = std::lerp(ends[0], ends[1], values[0] / (values[0] - values[1]));
            const double value = value_at(level.node, at) - level.whole;
            if (std::abs(value) * share(box, axis) <= 1e-15 * scale || at[axis] == ends[0] ||
                at[axis] == ends[1]) {
                break;
            }
            const int end = (value < 0) == (values[0] < 0) ? 0 : 1;
            ends.at(end) = at[axis];
            values.at(end) = value;
            values.at(1 - end) /= std::exchange(last, end) == end ? 2 : 1;
        }
        return at;
    }

    /// The rows along a side that hold a root, or miss one by this share of their length; and
    /// whether all that vary do.
    [[nodiscard]] static std::pair<std::vector<int>, bool>
    crossed_rows(const Lattice& lattice, const Level& level, int side, double slack) {
        std::vector<int> crossed;
        bool are_all = true;
        const double noise = value_rounding * lattice.range().width();
        for (const int row : lattice.rows(side)) {
            const auto [low, high] =
                std::minmax(lattice.values[row], lattice.values[row + 2 * Lattice::stride(side)]);
            if (high - low > noise &&
                Interval{low - slack * (high - low), high + slack * (high - low)}.holds(
                    level.whole)) {
                crossed.push_back(row);
            } else {
                are_all = are_all && std::max(high - level.whole, level.whole - low) <= noise;
            }
        }
        return {crossed, are_all};
    }

    /// False if the box must be split to tell how the level crosses it.
    bool add_crossings(const Box& box, const Lattice& lattice, const Level& level,
                       std::vector<Crossing>& crossings) const {
        const int before = count(crossings);
        std::optional<Crossing> cut;
        for (int side = 0; side < lattice.axes; ++side) {
            const int axis = axis_of(side);
            double across = 1;
            for (const int other : window_->axes()) {
                across = std::min(across, other == axis ? 1 : share(box, other));
            }
            const double allowed =
                window_->length(axis) * std::min(max_line_deviation, max_line_slope * across);
            const auto [rows, are_all] =
                crossed_rows(lattice, level, side,
                             std::min(max_line_slope, allowed / (box.high[axis] - box.low[axis])));
            if (rows.empty()) {
                continue;
            }
            Crossing crossing{level, side, {}, are_all, Interval::none()};
            for (const int row : rows) {
                if (crossing.roots.empty() || (are_all && lattice.axes < 3) || crossing.is_line) {
                    crossing.roots.push_back(root_in(box, lattice, level, side, row));
                    crossing.range.add(Interval::at(crossing.roots.back()[axis]));
                    crossing.is_line = crossing.is_line && crossing.range.width() <= allowed;
                }
            }
            if (crossing.is_line) {
                crossings.push_back(crossing);
            } else if (!cut || side == lattice.steepest_axis()) {
                if (!are_all || crossing.roots.size() < rows.size()) {
                    crossing.range = {box.low[axis], box.high[axis]};
                }
                cut = crossing;
            }
        }
        if (count(crossings) > before || !cut) {
            return true;
        }
        // At a saddle, the level rises along some rows and falls along others.
        const int step = 2 * Lattice::stride(cut->side);
        std::set<bool> directions;
        for (const int row : lattice.rows(cut->side)) {
            directions.insert(lattice.values[row + step] > lattice.values[row]);
        }
        crossings.push_back(*cut);
        return directions.size() == 1;
    }

    /// What the formula does at a root, as its kind and its contrast.
    [[nodiscard]] std::pair<SwitchLine::Kind, double> classify(const Box& box, const Point& root,
                                                               int axis) const {
        const auto at = [&](double offset) {
            Point point = root;
            point[axis] += offset;
            return value_at(bounds_->root(), point);
        };
        const double near = jump_reach * window_->length(axis);
        const double above = at(near);
        const double below = at(-near);
        const double size = std::max(std::abs(above), std::abs(below));
        const double jump = std::abs(above - below);
        if (jump > value_rounding * size && jump > 0.6 * std::abs(at(4 * near) - at(-4 * near))) {
            return {SwitchLine::Kind::jump, jump / size};
        }
        // A second difference falls with the step at a kink, and with its square elsewhere.
        const auto bend = [&](double step) {
            return std::abs(at(step) + at(-step) - above - below);
        };
        const double step = kink_reach * (box.high[axis] - box.low[axis]);
        const double fine = bend(step / 4);
        return {fine > value_rounding * size && bend(step) < 8 * fine ? SwitchLine::Kind::kink
                                                                      : SwitchLine::Kind::smooth,
                0};
    }

    void record(const Box& box, const Lattice& formula, const Crossing& crossing) {
        const int axis = axis_of(crossing.side);
        SwitchLine line{.axis = axis,
                        .at = crossing.range.middle(),
                        .slack = line_rounding * window_->length(axis) + 4 * crossing.range.width(),
                        .parametric = crossing.roots.front()};
        const double from_ends =
            std::min(line.at - window_->whole().low[axis], window_->whole().high[axis] - line.at);
        if (crossing.is_line && from_ends <= line.slack) {
            return;
        }
        for (const Point& root : crossing.roots) {
            if (const auto [kind, contrast] = classify(box, root, axis);
                kind < line.kind || contrast > line.contrast) {
                std::tie(line.kind, line.contrast, line.parametric) =
                    std::tie(kind, contrast, root);
            }
        }
        if (line.kind == SwitchLine::Kind::smooth &&
            !(formula.range().width() > value_rounding * formula.range().magnitude())) {
            return;
        }
        line.physical = window_->image(line.parametric);
        if (crossing.is_line) {
            add_line(std::move(line), crossing.level);
            return;
        }
        ++cut_boxes_;
        const double width = box.high[axis] - box.low[axis];
        const double extent = std::pow(share(box, axis), count(window_->axes()) - 1);
        cut_extent_ += extent;
        cut_width_ += extent * share(box, axis);
        found_.thin_cut = found_.thin_cut && found_.thin_cut->size > width
                              ? found_.thin_cut
                              : Stretch{axis, Interval::at(line.at), width, line.physical};
        for (const int other : window_->axes()) {
            cut_ranges_.at(other).push_back(
                other == axis ? crossing.range : Interval{box.low[other], box.high[other]});
        }
        if (line.contrast >= found_.cut_contrast) {
            found_.cut_contrast = line.contrast;
            found_.cut_place = line.physical;
        }
    }

    void add_line(SwitchLine line, const Level& level) {
        for (const double knot : window_->knots(line.axis)) {
            line.at = std::abs(knot - line.at) <= line.slack ? knot : line.at;
        }
        for (SwitchLine& known : found_.lines) {
            if (known.axis == line.axis &&
                std::abs(known.at - line.at) <= std::max(known.slack, line.slack)) {
                known.kind = std::min(known.kind, line.kind);
                known.contrast = std::max(known.contrast, line.contrast);
                return;
            }
        }
        line.level = bounds_->frozen(level, line.physical);
        found_.lines.push_back(std::move(line));
    }

    void note_peak(const Cell& cell, const Lattice& formula, const Point& centre) {
        double volume = 1;
        for (const int axis : window_->axes()) {
            volume *= share(cell.box, axis);
        }
        const double size = formula.range().magnitude();
        const double least = formula.range().mignitude();
        const double resistance =
            role_ == DataTerm::Role::coefficient && least > 0 ? volume / least : 0;
        total_.plain += std::isfinite(size) ? size * volume : 0;
        total_.inverse += resistance;
        for (int side = 0; side < formula.axes; ++side) {
            if (const int axis = axis_of(side);
                cell.is_fast.at(axis) && formula.bend(side) > min_peak_share * size) {
                const Interval range{cell.box.low[axis], cell.box.high[axis]};
                peaks_.emplace_back(
                    Weight{formula.bend(side) * volume, formula.bend(side) / size * resistance},
                    Stretch{axis, range, range.width(), centre});
            }
        }
    }

    /// Joins the extents that overlap.
    void gather_cuts() {
        for (const int axis : window_->axes()) {
            std::ranges::sort(cut_ranges_.at(axis), {}, &Interval::low);
            const int first = count(found_.cuts);
            for (const Interval& range : cut_ranges_.at(axis)) {
                if (count(found_.cuts) == first || range.low > found_.cuts.back().range.high) {
                    found_.cuts.push_back({axis, range, 0, found_.cut_place});
                }
                Stretch& cut = found_.cuts.back();
                cut.range.add(range);
                cut.size = cut.range.width() / cells_across_cut;
            }
        }
    }

    const FormulaBounds* bounds_;
    const PatchWindow* window_;
    DataTerm::Role role_;
    Sighting found_;
    std::deque<Cell> open_;
    std::array<std::vector<Interval>, max_axes> cut_ranges_;
    int cut_boxes_ = 0;
    /// Sums over those, in shares of the axes. The boxes shrink until they hold one switch each.
    double cut_extent_ = 0;
    double cut_width_ = 0;
    std::vector<std::pair<Weight, Stretch>> peaks_;
    Weight total_;
};

} // namespace

Sighting survey(const FormulaBounds& bounds, const PatchWindow& window, DataTerm::Role role) {
    return RegionSurvey(bounds, window, role).run();
}

std::vector<Sighting> survey(const DataTerm& term, const FamilyBounds& family) {
    const Geometry& geometry = family.geometry();
    const std::set<Symbol> coordinates = symbols_in({term.formula}, Symbol::Kind::coordinate);
    ByChart<Program> positions(geometry,
                               [](const Chart& chart) { return Program(chart.position()); });
    FormulaBounds bounds(term.formula);
    std::vector<Sighting> all;
    for (std::int64_t row = 0; row < (is_moving(term, family) ? family.cases().cases : 1); ++row) {
        if (!bounds.enter_case(family, row)) {
            continue;
        }
        const std::vector<double> parameters = family.cases().row(row);
        for (const Region& region : term.regions) {
            const PatchWindow window(geometry, region, positions(region.patch), parameters,
                                     coordinates);
            if (window.axes().empty()) {
                continue;
            }
            Sighting found = survey(bounds, window, term.role);
            found.row = row;
            found.patch = region.patch;
            found.poles =
                term.is_load && bounds.may_have_pole() ? find_poles(bounds, window) : found.poles;
            if (!found.lines.empty() || !found.peaks.empty() || !found.cuts.empty() ||
                !found.poles.empty() || found.too_intricate) {
                all.push_back(std::move(found));
            }
        }
    }
    return all;
}

bool is_moving(const DataTerm& term, const FamilyBounds& family) {
    const auto& time = family.geometry().time;
    const std::set<Symbol> coordinates = symbols_in({term.formula}, Symbol::Kind::coordinate);
    return family.varies({term.formula}) ||
           (coordinates.begin()->index != physical_time && family.shape_varies()) ||
           (time && coordinates.rbegin()->index == physical_time && family.varies(time->times()));
}

} // namespace iganet
