#include "iganet/plot/camera.h"

#include <algorithm>

#include "iganet/base/axes.h"

namespace iganet {

Camera::Camera(const std::array<Scale, 3>& bounds, std::vector<std::string> axes, bool is_to_scale,
               const Pixel& room)
    : bounds_(bounds), axes_(std::move(axes)) {
    const double longest = std::max({bounds[0].length(), bounds[1].length(), bounds[2].length()});
    Position lengths = {room.x, 0.75 * room.y, 0};
    for (int axis = 0; axis < 3; ++axis) {
        bounds_[axis] = bounds[axis].widened(is_to_scale && is_plane() ? 0.03 : 0);
        if (is_to_scale) {
            // A strip that is too thin to see is stretched; its axis shows by how much.
            lengths[axis] = std::max(bounds[axis].length() / longest, is_plane() ? 0.05 : 0.01);
        }
    }
    constexpr double turn = 0.6;
    constexpr double tilt = 0.45;
    const double c = std::cos(turn);
    const double s = std::sin(turn);
    edges_ = {{{1, 0, 0}, {0, -1, 0}, {}}};
    if (!is_plane()) {
        edges_ = {{{c, s * std::sin(tilt), s * std::cos(tilt)},
                   {s, -c * std::sin(tilt), -c * std::cos(tilt)},
                   {0, -std::cos(tilt), std::sin(tilt)}}};
    }
    for (int axis = 0; axis < 3; ++axis) {
        size_.x += lengths[axis] * std::abs(edges_[axis][0]);
        size_.y += lengths[axis] * std::abs(edges_[axis][1]);
    }
    // In space, the labels of an axis lie to the right of the box too.
    const double aside = is_plane() ? 0 : 50;
    const double zoom = std::min((room.x - 2 * aside) / size_.x, room.y / size_.y);
    size_ = {zoom * size_.x + 2 * aside, zoom * size_.y};
    for (int axis = 0; axis < 3; ++axis) {
        for (double& entry : edges_[axis]) {
            entry *= zoom * lengths[axis];
        }
    }
}

Position Camera::see_shares(const Position& shares) const {
    Position seen = {centre_.x, centre_.y, 0};
    for (int axis = 0; axis < count(axes_); ++axis) {
        for (int i = 0; i < 3; ++i) {
            seen[i] += (shares[axis] - 0.5) * edges_[axis][i];
        }
    }
    return seen;
}

Position Camera::see(const Position& point) const {
    return see_shares(
        {bounds_[0].share(point[0]), bounds_[1].share(point[1]), bounds_[2].share(point[2])});
}

double Camera::light_on(const std::array<Position, 4>& seen) const {
    Position normal{};
    for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        normal[i] = (seen[2][j] - seen[0][j]) * (seen[3][k] - seen[1][k]) -
                    (seen[2][k] - seen[0][k]) * (seen[3][j] - seen[1][j]);
    }
    const double facing = (-0.3 * normal[0] - 0.5 * normal[1] + 0.81 * normal[2]) /
                          std::hypot(normal[0], normal[1], normal[2]);
    // Mild, so that the colour bar still tells the value.
    return is_plane() || std::isnan(facing) ? 1 : 0.75 + 0.25 * std::abs(facing);
}

void Camera::draw_axis_in_space(Drawing& drawing, int axis) const {
    // The edges that carry the labels, and the corner at the back where the three walls meet.
    constexpr std::array<Position, 3> labelled = {{{0, 0, 0}, {1, 0, 0}, {0, 0, 0}}};
    constexpr Position back = {0, 1, 0};
    constexpr std::array<Pixel, 3> outwards = {{{-0.6, 0.8}, {0.75, 0.66}, {-1, 0}}};
    const auto at = [&](Position shares, double share, double away = 0) {
        shares[axis] = share;
        const Position seen = see_shares(shares);
        return Pixel{seen[0] + away * outwards[axis].x, seen[1] + away * outwards[axis].y};
    };
    const Position& edge = labelled[axis];
    const double anchor = axis == 1 ? 0 : 1;
    const double pixels = std::hypot(edges_[axis][0], edges_[axis][1]);
    std::vector<Tick> ticks = bounds_[axis].ticks(pixels / 60);
    ticks.resize(std::min(count(ticks), 1 + static_cast<int>(pixels / 25)));
    for (const auto& [share, label] : ticks) {
        for (int along = 0; along < 3; ++along) {
            Position front = back;
            front[along] = 1 - front[along];
            drawing.behind.push_back({{at(back, share), at(front, share)}, faint});
        }
        drawing.behind.push_back({{at(edge, share), at(edge, share, 6)}});
        drawing.letterings.push_back(
            {.text = label, .at = at(edge, share, 14), .anchor = anchor, .size = 14, .room = 62});
    }
    drawing.behind.push_back({{at(back, 0), at(back, 1)}, faint});
    drawing.behind.push_back({{at(edge, 0), at(edge, 1)}});
    drawing.letterings.push_back(
        {.text = axes_[axis], .at = at(edge, 0.5, axis == 2 ? 84 : 68), .size = 17});
}

void Camera::draw_axes(Drawing& drawing) const {
    if (is_plane()) {
        PlotArea{{centre_.x - size_.x / 2, centre_.y - size_.y / 2}, size_, bounds_[0], bounds_[1]}
            .draw_axes(drawing, axes_[0], axes_[1]);
        return;
    }
    for (int axis = 0; axis < 3; ++axis) {
        draw_axis_in_space(drawing, axis);
    }
}

} // namespace iganet
