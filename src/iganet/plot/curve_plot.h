#pragma once

#include "iganet/plot/scale.h"

namespace iganet {

/// It is broken where a number is not finite.
struct PlotCurve {
    std::vector<double> x;
    std::vector<double> y;
    int series = 0;        ///< its entry in the legend
    bool as_marks = false; ///< a cross at each point, and no line
};

struct Panel {
    std::string name;
    std::vector<PlotCurve> curves;
};

inline constexpr int max_series = 8;

/// Panels above one another, over one `axis`.
Drawing plot_curves(const Heading& heading, const std::string& axis,
                    const std::vector<Panel>& panels, const std::vector<std::string>& legend);

} // namespace iganet
