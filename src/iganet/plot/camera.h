#pragma once

#include "iganet/plot/field_plot.h"

namespace iganet {

/// A parallel projection of a box: head on for two axes, and axonometric for three.
class Camera {
public:
    /// The box becomes as large as fits into `room`.
    Camera(const std::array<Scale, 3>& bounds, std::vector<std::string> axes, bool is_to_scale,
           const Pixel& room);

    [[nodiscard]] Pixel size() const { return size_; }
    void centre_on(const Pixel& centre) { centre_ = centre; }

    /// The pixel, and then the depth, which grows towards the viewer.
    [[nodiscard]] Position see(const Position& point) const;
    /// The brightness of a quadrilateral that see() has projected; 1 in the plane.
    [[nodiscard]] double light_on(const std::array<Position, 4>& seen) const;
    void draw_axes(Drawing& drawing) const;

private:
    [[nodiscard]] bool is_plane() const { return axes_.size() == 2; }
    [[nodiscard]] Position see_shares(const Position& shares) const;
    void draw_axis_in_space(Drawing& drawing, int axis) const;

    std::array<Scale, 3> bounds_;
    std::vector<std::string> axes_;
    std::array<Position, 3> edges_{}; ///< [axis]: the box's edge, projected
    Pixel size_;
    Pixel centre_;
};

} // namespace iganet
