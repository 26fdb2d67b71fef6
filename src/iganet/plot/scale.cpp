#include "iganet/plot/scale.h"

#include <algorithm>

#include <fmt/format.h>

namespace iganet {

void Scale::include(double value) {
    if (std::isfinite(value)) {
        low_ = std::min(low_, value);
        high_ = std::max(high_, value);
    }
}

Scale Scale::widened(double margin) const {
    Scale wide = *this;
    if (low_ > high_) {
        wide.include(0);
    }
    // Differences that are only rounding would fill the whole scale with noise.
    const double size = std::max(std::abs(wide.low_), std::abs(wide.high_));
    const double more = wide.length() > 1e-9 * size && size > 1e-290
                            ? margin * wide.length()
                            : (size > 1e-290 ? size / 10 : 1);
    wide.low_ -= more;
    wide.high_ += more;
    return wide;
}

int Scale::digits_for(double step) const {
    const double size = std::max(std::abs(low_), std::abs(high_));
    return static_cast<int>(std::clamp(std::ceil(std::log10(size / step)) + 1, 4.0, 12.0));
}

std::vector<Tick> Scale::ticks(double most) const {
    if (low_ > high_) {
        return {};
    }
    const double least = length() / std::max(most, 2.0);
    const double power = std::pow(10, std::floor(std::log10(least)));
    const double ratio = least / power;
    const double step = power * (ratio <= 1 ? 1 : (ratio <= 2 ? 2 : (ratio <= 5 ? 5 : 10)));
    std::vector<Tick> all;
    for (auto i = std::llround(std::ceil(low_ / step - 1e-6));
         static_cast<double>(i) <= high_ / step + 1e-6; ++i) {
        const double value = static_cast<double>(i) * step;
        all.push_back({share(value), fmt::format("{:.{}g}", value, digits_for(step))});
    }
    return all;
}

std::string Scale::in_words() const {
    if (low_ > high_) {
        return "undefined";
    }
    const int digits = length() > 0 ? digits_for(length() / 100) : 6;
    return fmt::format("from {:.{}g} to {:.{}g}", low_, digits, high_, digits);
}

Drawing headed(int width, double height, const Heading& heading) {
    const double middle = width / 2.0;
    const double room = width - 30;
    return {.width = width,
            .height = static_cast<int>(height),
            .letterings = {{.text = heading.title, .at = {middle, 26}, .size = 21, .room = room},
                           {.text = heading.subtitle, .at = {middle, 54}, .room = room}}};
}

void PlotArea::draw_axes(Drawing& drawing, const std::string& x, const std::string& y) const {
    for (const auto& [share, label] : across.ticks(size.x / 85)) {
        const Pixel foot = at_shares(share, 0);
        drawing.behind.push_back({{foot, at_shares(share, 1)}, faint});
        drawing.strokes.push_back({{foot, {foot.x, foot.y + 5}}});
        drawing.letterings.push_back({.text = label, .at = {foot.x, foot.y + 17}, .room = 80});
    }
    std::size_t longest = 0;
    for (const auto& [share, label] : up.ticks(size.y / 45)) {
        const Pixel foot = at_shares(0, share);
        drawing.behind.push_back({{foot, at_shares(1, share)}, faint});
        drawing.strokes.push_back({{foot, {foot.x - 5, foot.y}}});
        drawing.letterings.push_back(
            {.text = label, .at = {foot.x - 9, foot.y}, .anchor = 1, .room = 68});
        longest = std::max(longest, label.size());
    }
    drawing.strokes.push_back(
        {{at_shares(0, 0), at_shares(1, 0), at_shares(1, 1), at_shares(0, 1), at_shares(0, 0)}});
    const double aside = 26 + std::min(68.0, 9 * static_cast<double>(longest));
    drawing.letterings.push_back(
        {.text = x, .at = {corner.x + size.x / 2, corner.y + size.y + 42}, .size = 17});
    drawing.letterings.push_back(
        {.text = y, .at = {corner.x - aside, corner.y + size.y / 2}, .size = 17, .upwards = true});
}

} // namespace iganet
