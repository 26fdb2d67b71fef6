#include "iganet/plot/label_layout.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// Anchors and leaders claim a square of this size around their points.
constexpr int claimed_pixels = 5;

/// Points of a rectangle, so close that none of those squares lies between them.
template <class Visit> void visit_box(const Pixel& centre, const Pixel& size, const Visit& visit) {
    const int columns = 1 + static_cast<int>(size.x / claimed_pixels);
    const int rows = 1 + static_cast<int>(size.y / claimed_pixels);
    for (int row = 0; row <= rows; ++row) {
        for (int column = 0; column <= columns; ++column) {
            visit(Pixel{centre.x + size.x * (1.0 * column / columns - 0.5),
                        centre.y + size.y * (1.0 * row / rows - 0.5)});
        }
    }
}

std::vector<Pixel> points_along(const std::vector<Pixel>& line) {
    std::vector<Pixel> points;
    const int steps =
        line.empty()
            ? 0
            : static_cast<int>(std::hypot(line[1].x - line[0].x, line[1].y - line[0].y) / 3);
    for (int step = 2; step < steps; ++step) {
        points.push_back({std::lerp(line[0].x, line[1].x, 1.0 * step / steps),
                          std::lerp(line[0].y, line[1].y, 1.0 * step / steps)});
    }
    return points;
}

/// The steps from each pixel to one with another key.
std::vector<int> clearances(const std::vector<int>& keys, int columns) {
    std::vector<int> steps(keys.size(), count(keys));
    for (const int sense : {1, -1}) {
        for (int i = sense > 0 ? 0 : count(keys) - 1; i >= 0 && i < count(keys); i += sense) {
            for (const int other : {i - sense, i - sense * columns}) {
                const bool is_same = other >= 0 && other < count(keys) && keys[other] == keys[i];
                steps[i] = std::min(steps[i], is_same ? steps[other] + 1 : 1);
            }
        }
    }
    return steps;
}

} // namespace

LabelLayout::LabelLayout(std::vector<int> keys, int columns, const std::vector<int>& wanted,
                         bool names_curves)
    : keys_(std::move(keys)), columns_(columns), rows_(count(keys_) / columns),
      hiding_cost_(names_curves ? 500 : 90), uses_(keys_.size(), Use::free) {
    find_anchors(wanted);
}

// Of the pixels that are nearly the deepest, the nearest to the centroid.
void LabelLayout::find_anchors(const std::vector<int>& wanted) {
    const std::vector<int> clearance = clearances(keys_, columns_);
    std::vector<std::vector<int>> pixels(std::max(0, std::ranges::max(keys_) + 1));
    for (int pixel = 0; pixel < count(keys_); ++pixel) {
        if (keys_[pixel] >= 0) {
            pixels[keys_[pixel]].push_back(pixel);
        }
    }
    const auto place_of = [&](int pixel) {
        const auto [row, column] = std::div(pixel, columns_);
        return Pixel{column + 0.5, row + 0.5};
    };
    anchors_.resize(pixels.size());
    for (const int key : wanted) {
        std::vector<int>& own = pixels[key];
        Pixel centroid;
        int deepest = 0;
        for (const int pixel : own) {
            centroid.x += place_of(pixel).x / count(own);
            centroid.y += place_of(pixel).y / count(own);
            deepest = std::max(deepest, clearance[pixel]);
        }
        std::erase_if(own, [&](int pixel) { return clearance[pixel] < 0.65 * deepest; });
        anchors_[key] = place_of(std::ranges::min(own, {}, [&](int pixel) {
            return std::hypot(place_of(pixel).x - centroid.x, place_of(pixel).y - centroid.y);
        }));
    }
    for (const int key : wanted) {
        claim(anchors_[key], {claimed_pixels, claimed_pixels}, Use::line);
    }
}

int LabelLayout::pixel_at(const Pixel& at) const {
    return at.x >= 0 && at.x < columns_ && at.y >= 0 && at.y < rows_
               ? static_cast<int>(at.y) * columns_ + static_cast<int>(at.x)
               : -1;
}

void LabelLayout::claim(const Pixel& centre, const Pixel& size, Use use) {
    for (int row = 0; row <= size.y; ++row) {
        for (int column = 0; column <= size.x; ++column) {
            const int pixel =
                pixel_at({centre.x - size.x / 2 + column, centre.y - size.y / 2 + row});
            if (pixel >= 0) {
                uses_[pixel] = std::max(uses_[pixel], use);
            }
        }
    }
}

void LabelLayout::reserve(const Pixel& centre, const Pixel& size) {
    claim(centre, {size.x + 4, size.y + 4}, Use::label);
}

// In pixels of leader.
double LabelLayout::cost_of(int key, const Placement& placement, const Pixel& size) const {
    const bool lies_on_it = placement.leader.empty();
    const Pixel& anchor = anchors_[key];
    double cover = 0;
    int points = 0;
    visit_box(placement.centre, size, [&](const Pixel& at) {
        const int pixel = pixel_at(at);
        const bool is_anchor =
            std::max(std::abs(at.x - anchor.x), std::abs(at.y - anchor.y)) < claimed_pixels;
        if (pixel < 0 || uses_[pixel] > (lies_on_it && is_anchor ? Use::line : Use::free) ||
            (lies_on_it && keys_[pixel] != key)) {
            cover = HUGE_VAL;
        } else if (!lies_on_it) {
            cover += keys_[pixel] == background ? 0 : keys_[pixel] == unnamed ? 20 : hiding_cost_;
        }
        ++points;
    });
    double cost = cover / points;
    for (const Pixel& at :
         std::isfinite(cost) ? points_along(placement.leader) : std::vector<Pixel>()) {
        const Use use = uses_[pixel_at(at)];
        cost += use == Use::label ? HUGE_VAL : use == Use::line ? 25 : 3;
    }
    return cost;
}

std::optional<LabelLayout::Placement> LabelLayout::place(int key, const Pixel& size) {
    constexpr int directions = 16;
    const Pixel& anchor = anchors_[key];
    Placement best{anchor};
    double least = cost_of(key, best, size);
    for (const double reach : {14, 24, 38, 56, 80, 110, 150, 200}) {
        for (int turn = 0; turn < directions && least > reach - 8; ++turn) {
            const double angle = 2 * std::numbers::pi * turn / directions;
            const Pixel way = {std::sin(angle), -std::cos(angle)};
            const Pixel foot = {anchor.x + reach * way.x, anchor.y + reach * way.y};
            // The leader ends on the rim of the label.
            const double rim = std::max(std::abs(way.x), std::abs(way.y));
            const Placement tried{
                {foot.x + way.x / rim * size.x / 2, foot.y + way.y / rim * size.y / 2},
                {anchor, foot}};
            if (const double cost = cost_of(key, tried, size) + (turn % 4 == 0 ? 0 : 4);
                cost < least) {
                least = cost;
                best = tried;
            }
        }
    }
    if (!std::isfinite(least)) {
        return std::nullopt;
    }
    reserve(best.centre, size);
    for (const Pixel& at : points_along(best.leader)) {
        claim(at, {claimed_pixels, claimed_pixels}, Use::line);
    }
    return best;
}

} // namespace iganet
