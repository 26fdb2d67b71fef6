#pragma once

#include <cmath>

#include "iganet/plot/drawing.h"

namespace iganet {

struct Tick {
    double share;
    std::string label;
};

/// The range of an axis or of a colour bar.
class Scale {
public:
    /// What is not finite does not count.
    void include(double value);
    /// With so much of its length added at each end, and some length if it had none.
    [[nodiscard]] Scale widened(double margin = 0) const;

    [[nodiscard]] double length() const { return high_ - low_; }
    [[nodiscard]] double share(double value) const { return (value - low_) / length(); }
    /// At round numbers; about `most` of them at most.
    [[nodiscard]] std::vector<Tick> ticks(double most) const;
    /// "from 0 to 0.764".
    [[nodiscard]] std::string in_words() const;

private:
    [[nodiscard]] int digits_for(double step) const;

    double low_ = HUGE_VAL;
    double high_ = -HUGE_VAL;
};

struct Heading {
    std::string title;
    std::string subtitle;
};

inline constexpr double heading_height = 85;

/// A blank drawing under a heading.
Drawing headed(int width, double height, const Heading& heading);

/// A rectangle with scales along its lower and its left side.
struct PlotArea {
    Pixel corner; ///< the top left
    Pixel size;
    Scale across;
    Scale up;

    [[nodiscard]] Pixel at_shares(double x, double y) const {
        return {corner.x + x * size.x, corner.y + (1 - y) * size.y};
    }
    [[nodiscard]] Pixel at(double x, double y) const {
        return at_shares(across.share(x), up.share(y));
    }
    void draw_axes(Drawing& drawing, const std::string& x, const std::string& y) const;
};

} // namespace iganet
