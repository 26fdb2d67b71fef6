#include "iganet/mesh/poles.h"

#include <numeric>

namespace iganet {
namespace {

constexpr int max_pole_boxes = 600;
/// The search ends at this share of an axis.
constexpr double pole_box_share = 0x1p-26;
/// A pole makes a formula so many times larger there than a thousand times further away. So it is
/// no removable one, as that of sin(x)/x.
constexpr double min_pole_growth = 2;
constexpr double pole_distance_ratio = 1000;

bool grows_towards(const FormulaBounds& bounds, const PatchWindow& window, const Box& box,
                   int axis) {
    const auto size_at = [&](double boxes_away) {
        Point at = window.lattice_point(box, Lattice::stride(count(window.axes())) / 2);
        const bool is_low =
            at[axis] < std::midpoint(window.whole().low[axis], window.whole().high[axis]);
        at[axis] += (is_low ? 1 : -1) * boxes_away * (box.high[axis] - box.low[axis]);
        return std::abs(bounds.values_at(window.image(at))[bounds.root()]);
    };
    return size_at(2) > min_pole_growth * size_at(2 * pole_distance_ratio);
}

} // namespace

std::vector<Stretch> find_poles(const FormulaBounds& bounds, const PatchWindow& window) {
    std::vector<Stretch> poles;
    std::vector<Box> open = window.first_boxes();
    for (int left = count(open) + max_pole_boxes; !open.empty() && left > 0; --left) {
        Box box = open.back();
        open.pop_back();
        const std::vector<Point> points = window.images(box);
        const FormulaBounds::View view = bounds.look(points, count(window.axes()));
        if (!view.pole) {
            continue;
        }
        const int axis = window.axes()[view.of(*view.pole).steepest_axis()];
        if (box.high[axis] - box.low[axis] > pole_box_share * window.length(axis)) {
            Box upper = box;
            box.high[axis] = upper.low[axis] = std::midpoint(box.low[axis], box.high[axis]);
            open.insert(open.end(), {box, upper});
        } else if (grows_towards(bounds, window, box, axis)) {
            for (const int own : window.axes()) {
                if (box.high[own] - box.low[own] <
                    pole_distance_ratio * pole_box_share * window.length(own)) {
                    poles.push_back({own, {box.low[own], box.high[own]}, HUGE_VAL, points.front()});
                }
            }
        }
    }
    return poles;
}

} // namespace iganet
