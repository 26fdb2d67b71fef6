#include "iganet/mesh/patch_window.h"

namespace iganet {
namespace {

/// About the most boxes to start from, and the least along an axis of a curved patch.
constexpr double max_first_boxes = 1600;
constexpr int min_curved_boxes = 4;

} // namespace

PatchWindow::PatchWindow(const Geometry& geometry, const Region& region, const Program& position,
                         const std::vector<double>& parameters, const std::set<Symbol>& coordinates)
    : family_(geometry, region.patch), probe_(family_, parameters), position_(&position),
      clock_(Clocks(geometry.time)(parameters)),
      is_curved_(count(geometry.patches) <= few_patches &&
                 (!geometry.map.empty() ||
                  std::ranges::any_of(family_.basis,
                                      [](const KnotVector& axis) { return axis.degree() > 1; }))),
      whole_{{}, {}} {
    for (const KnotVector& axis : family_.basis) {
        knots_.push_back(axis.breakpoints());
    }
    knots_.push_back(clock_.knots);
    for (int axis = 0; axis < count(knots_); ++axis) {
        const bool is_time = axis == geometry.time_axis();
        const bool varies = std::ranges::any_of(coordinates, [&](const Symbol& symbol) {
            return (symbol.index == physical_time) == is_time;
        });
        double& low = whole_.low[axis] = knots_[axis].front();
        double& high = whole_.high[axis] = knots_[axis].back();
        if (region.side && region.side->axis == axis) {
            low = high = region.side->high ? high : low;
        } else if (is_time && region.instant) {
            low = high = clock_.parametric(
                std::lerp(clock_.times.front(), clock_.times.back(), *region.instant));
        } else if (varies) {
            axes_.push_back(axis);
        } else {
            low = high = std::midpoint(low, high);
        }
    }
}

void PatchWindow::narrow_to(int axis, const Point& point) {
    axes_ = {axis};
    whole_ = {point, point};
    whole_.low[axis] = knots_[axis].front();
    whole_.high[axis] = knots_[axis].back();
}

std::vector<Box> PatchWindow::first_boxes() const {
    std::vector<Box> boxes = {whole_};
    for (const int axis : axes_) {
        const bool bends = is_curved_ && axis < count(family_.basis);
        const std::vector<double> ends = KnotVector::through(1, knots_[axis])
                                             .subdivided(bends ? min_curved_boxes : 1)
                                             .breakpoints();
        const int spans = count(ends) - 1;
        const int step =
            parts_of(spans, static_cast<int>(std::pow(max_first_boxes, 1.0 / count(axes_))));
        for (Box box : std::exchange(boxes, {})) {
            for (int i = 0; i < spans; i += step) {
                box.low[axis] = ends[i];
                box.high[axis] = ends[std::min(i + step, spans)];
                boxes.push_back(box);
            }
        }
    }
    return boxes;
}

Point PatchWindow::image(const Point& at) const {
    Point point = to_point(probe_.evaluate(*position_, at));
    point[physical_time] = clock_.at(at[family_.basis.size()]);
    return point;
}

std::vector<Point> PatchWindow::images(const Box& box) const {
    Grid grid;
    for (int axis = 0; axis < count(knots_); ++axis) {
        const double low = box.low[axis];
        const double high = box.high[axis];
        grid.push_back(std::ranges::count(axes_, axis) > 0
                           ? Rule::at({low, std::midpoint(low, high), high})
                           : Rule::at({low}));
    }
    const std::vector<double> times = grid.back().points;
    grid.pop_back();
    const std::vector<Point> in_space = probe_.points(*position_, grid);
    std::vector<Point> points;
    for (const double time : times) {
        for (const Point& point : in_space) {
            points.emplace_back(point)[physical_time] = clock_.at(time);
        }
    }
    return points;
}

Point PatchWindow::lattice_point(const Box& box, int entry) const {
    Point point = box.low;
    for (const int axis : axes_) {
        point[axis] = std::lerp(box.low[axis], box.high[axis], entry % 3 / 2.0);
        entry /= 3;
    }
    return point;
}

} // namespace iganet
