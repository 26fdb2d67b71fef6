#pragma once

#include "iganet/plot/scale.h"

namespace iganet {

using Position = std::array<double, 3>;

/// Values on a grid of points, row after row. With one row it is a curve.
struct Sheet {
    int columns = 0;
    std::vector<Position> points;
    std::vector<double> values;
};

struct FieldPlot {
    Heading heading;
    std::string value;             ///< what the colours show
    std::vector<std::string> axes; ///< two, or three for an axonometric view
    bool is_to_scale = true;       ///< whether the axes have one unit
    std::vector<Sheet> sheets;
};

Drawing plot_field(const FieldPlot& plot);

} // namespace iganet
