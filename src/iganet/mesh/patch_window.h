#pragma once

#include "iganet/geometry/chart.h"
#include "iganet/geometry/probe.h"
#include "iganet/physics/problem.h"

namespace iganet {

/// A region in one case, seen along the axes on which a formula can vary. Its boxes are
/// parametric, and have no extent along the other axes.
class PatchWindow {
public:
    /// `position` is that of the patch's Chart. It and the geometry must outlive this.
    PatchWindow(const Geometry& geometry, const Region& region, const Program& position,
                const std::vector<double>& parameters, const std::set<Symbol>& coordinates);
    PatchWindow(const PatchWindow&) = delete;
    PatchWindow& operator=(const PatchWindow&) = delete;
    ~PatchWindow() = default;

    /// From now on, only the line through `point` along one of its axes.
    void narrow_to(int axis, const Point& point);

    [[nodiscard]] const std::vector<int>& axes() const { return axes_; }
    [[nodiscard]] const Box& whole() const { return whole_; }
    [[nodiscard]] double length(int axis) const { return whole_.high[axis] - whole_.low[axis]; }
    /// Those of the geometry, and the anchors in time.
    [[nodiscard]] const std::vector<double>& knots(int axis) const { return knots_[axis]; }
    /// Boxes that cover it, on each of which the geometry is nearly quadratic.
    [[nodiscard]] std::vector<Box> first_boxes() const;

    /// Time is its fourth coordinate.
    [[nodiscard]] Point image(const Point& at) const;
    /// Of the points of a box's Lattice.
    [[nodiscard]] std::vector<Point> images(const Box& box) const;
    [[nodiscard]] Point lattice_point(const Box& box, int entry) const;

private:
    Probe::Family family_;
    Probe probe_;
    const Program* position_;
    Clock clock_;
    bool is_curved_;
    std::vector<std::vector<double>> knots_; ///< [axis], time included
    std::vector<int> axes_;
    Box whole_;
};

} // namespace iganet
