#pragma once

#include "iganet/sketch/planar.h"
#include "iganet/sketch/sketch.h"

namespace iganet {

/// Makes the curves of a loop from the dimensions that a user gives, and notes what those must
/// meet.
class LoopMaker {
public:
    /// `place` starts each fault. `conditions` must outlive it.
    LoopMaker(std::string place, std::vector<Geometry::Condition>& conditions)
        : place_(std::move(place)), conditions_(&conditions) {}

    [[nodiscard]] Curve ellipse(const PlanePoint& centre, const std::array<Expr, 2>& radii,
                                const Expr& degrees) const;
    /// Each side, and after it the fillet at its end; that of radius 0 is a line without points.
    [[nodiscard]] std::vector<Curve> polygon(const std::vector<PlanePoint>& corners,
                                             const std::vector<Expr>& fillets) const;
    [[nodiscard]] Curve arc(const PlanePoint& from, const PlanePoint& through,
                            const PlanePoint& to) const;
    /// The cubic through some points, at these increasing parameters. One that `is_closed` ends in
    /// its first point, smoothly.
    [[nodiscard]] static Curve spline(const std::vector<PlanePoint>& points,
                                      const std::vector<double>& parameters, bool is_closed);

    void require(const Expr& margin, const std::string& fault) const;

private:
    std::string place_;
    std::vector<Geometry::Condition>* conditions_;
};

} // namespace iganet
