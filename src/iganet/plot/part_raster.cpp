#include "iganet/plot/part_raster.h"

namespace iganet {
namespace {

/// A second difference of so many pixels in depth is a silhouette.
constexpr double silhouette_step = 12;

bool is_drawable(const Position& point) { return std::isfinite(point[0] + point[1] + point[2]); }

/// The first and the last of `size` pixels between two places.
std::pair<int, int> pixels_between(double low, double high, int size) {
    return {static_cast<int>(std::clamp(std::ceil(low - 1e-6), 0.0, 1.0 * size)),
            static_cast<int>(std::clamp(std::floor(high + 1e-6), -1.0, size - 1.0))};
}

} // namespace

PartView::PartView(const PartModel& model, double yaw, double pitch, const Pixel& size,
                   double margin)
    : size_(size) {
    const double s = std::sin(yaw);
    const double c = std::cos(yaw);
    const double up = std::sin(pitch);
    const double flat = std::cos(pitch);
    frame_ = {{{c, s, 0}, {up * s, -up * c, -flat}, {flat * s, -flat * c, up}}};
    Box box;
    for (const PartModel::Piece& piece : model.pieces) {
        for (const Position& point : piece.points) {
            box.add(to_point(see(point)));
        }
    }
    zoom_ = std::min((size.x - 2 * margin) / std::max(box.high[0] - box.low[0], 0.01),
                     (size.y - 2 * margin) / std::max(box.high[1] - box.low[1], 0.01));
    shift_ = {size.x / 2 - zoom_ * std::midpoint(box.low[0], box.high[0]),
              size.y / 2 - zoom_ * std::midpoint(box.low[1], box.high[1]), 0};
}

Position PartView::see(const Position& point) const {
    Position seen = shift_;
    for (int i = 0; i < 3; ++i) {
        seen[i] += zoom_ * std::inner_product(point.begin(), point.end(), frame_[i].begin(), 0.0);
    }
    return seen;
}

PartRaster::PartRaster(const PartModel& model, const PartView& view, const std::vector<int>& pieces,
                       int density)
    : model_(&model), columns_(density * static_cast<int>(view.size().x)),
      rows_(density * static_cast<int>(view.size().y)),
      owners_(static_cast<std::size_t>(columns_) * rows_, -1), depths_(owners_.size(), -HUGE_VALF),
      lights_(owners_.size(), 1) {
    std::vector<Position> seen;
    for (const int owner : pieces) {
        const PartModel::Piece& piece = model.pieces[owner];
        seen.clear();
        for (const Position& point : piece.points) {
            const auto [x, y, depth] = view.see(point);
            seen.push_back({density * x - 0.5, density * y - 0.5, density * depth});
        }
        const int columns = piece.columns;
        for (int i = 0; i < count(seen); ++i) {
            if (!piece.is_area()) {
                fill_tube(seen[i], seen[std::min(i + 1, columns - 1)], density * piece.radius(),
                          owner);
            } else if ((i + 1) % columns != 0 && i + columns < count(seen)) {
                fill_triangle(seen[i], seen[i + 1], seen[i + columns], owner);
                fill_triangle(seen[i + columns + 1], seen[i + columns], seen[i + 1], owner);
            }
        }
    }
}

void PartRaster::put(int column, int row, double depth, double light, int owner) {
    // Of two pieces that coincide the first wins throughout, whatever the rounding.
    if (const int pixel = row * columns_ + column; depth > depths_[pixel] + 0.01) {
        depths_[pixel] = static_cast<float>(depth);
        lights_[pixel] = static_cast<float>(light);
        owners_[pixel] = owner;
    }
}

void PartRaster::fill_triangle(const Position& a, const Position& b, const Position& c, int owner) {
    const Position u = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    const Position v = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
    const Position normal = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                             u[0] * v[1] - u[1] * v[0]};
    if (!is_drawable(normal) || normal[2] == 0) {
        return;
    }
    const double facing = (-0.3 * normal[0] - 0.5 * normal[1] + 0.81 * normal[2]) /
                          std::hypot(normal[0], normal[1], normal[2]);
    const double light = model_->dimension < 3 ? 1 : 0.6 + 0.4 * std::abs(facing);
    const auto [left, right] =
        pixels_between(std::min({a[0], b[0], c[0]}), std::max({a[0], b[0], c[0]}), columns_);
    const auto [top, bottom] =
        pixels_between(std::min({a[1], b[1], c[1]}), std::max({a[1], b[1], c[1]}), rows_);
    for (int row = top; row <= bottom; ++row) {
        for (int column = left; column <= right; ++column) {
            const double s = ((column - a[0]) * v[1] - (row - a[1]) * v[0]) / normal[2];
            const double t = ((row - a[1]) * u[0] - (column - a[0]) * u[1]) / normal[2];
            if (std::min({s, t, 1 - s - t}) > -1e-6) {
                put(column, row, a[2] + s * u[2] + t * v[2], light, owner);
            }
        }
    }
}

void PartRaster::fill_tube(const Position& from, const Position& to, double radius, int owner) {
    if (!is_drawable(from) || !is_drawable(to)) {
        return;
    }
    const int steps = 1 + static_cast<int>(std::hypot(to[0] - from[0], to[1] - from[1]));
    for (int step = 0; step < steps; ++step) {
        const auto along = [&](int i) { return std::lerp(from[i], to[i], 1.0 * step / steps); };
        const Position at = {along(0), along(1), along(2)};
        const auto [left, right] = pixels_between(at[0] - radius, at[0] + radius, columns_);
        const auto [top, bottom] = pixels_between(at[1] - radius, at[1] + radius, rows_);
        for (int row = top; row <= bottom; ++row) {
            for (int column = left; column <= right; ++column) {
                const double bulge =
                    radius * radius - std::pow(column - at[0], 2) - std::pow(row - at[1], 2);
                if (bulge > 0) {
                    put(column, row, at[2] + std::sqrt(bulge), 1, owner);
                }
            }
        }
    }
}

Colour PartRaster::shade(int pixel, Colour colour, const std::vector<int>& keys) const {
    const int owner = owners_[pixel];
    if (!model_->pieces[owner].is_area()) {
        return colour;
    }
    double edge = 1;
    for (const int step : {1, columns_}) {
        if (pixel < step || pixel + step >= count(owners_)) {
            continue;
        }
        const double bend = depths_[pixel - step] + depths_[pixel + step] - 2 * depths_[pixel];
        for (const int other : {owners_[pixel - step], owners_[pixel + step]}) {
            if (other < 0 || keys[other] != keys[owner] || std::abs(bend) > silhouette_step) {
                edge = 0.35;
            } else if (other != owner) {
                edge = std::min(edge, 0.86);
            }
        }
    }
    for (double& channel : colour) {
        channel *= edge * lights_[pixel];
    }
    return colour;
}

} // namespace iganet
