#pragma once

#include "iganet/base/points.h"
#include "iganet/geometry/geometry.h"
#include "iganet/plot/field_plot.h"

namespace iganet {

/// What the pictures of a part show: its surface in one case, and what each piece is called.
struct PartModel {
    /// A grid of points, row after row. With one row it is a curve, and with one point a dot.
    struct Piece {
        int columns = 0;
        std::vector<Position> points;
        int face = -1; ///< if it is a side
        int zone = -1; ///< if it shows the material of a patch

        [[nodiscard]] bool is_area() const { return count(points) > columns; }
        /// Of the tube that stands for a curve, in pixels.
        [[nodiscard]] double radius() const { return columns == 1 ? 7 : face < 0 ? 4 : 2.2; }
    };
    /// A face is the sides that have all their names in common, and a zone is the patches that
    /// have all their regions in common.
    struct Group {
        std::string label; ///< its narrowest names
        Colour colour{};
    };
    struct Name {
        std::string text;
        std::vector<int> groups;
    };

    int dimension = 0;
    bool is_solid = false;
    std::vector<Piece> pieces;
    std::vector<Group> faces;
    std::vector<Group> zones;
    std::vector<Name> side_names;
    std::vector<Name> region_names;

    /// The points have been centred and scaled: each stands for centre + units * point.
    Position centre{};
    Position units{};
    /// Its extent, and which axes are stretched.
    std::string remark;
};

PartModel model_part(const Geometry& geometry, const std::vector<double>& parameters);

} // namespace iganet
