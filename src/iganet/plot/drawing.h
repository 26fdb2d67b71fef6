#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace iganet {

/// From the top left corner.
struct Pixel {
    double x = 0;
    double y = 0;
};

using Colour = std::array<double, 3>;

inline constexpr Colour ink = {0.13, 0.13, 0.15};
inline constexpr Colour faint = {0.85, 0.85, 0.87};

/// A quadrilateral with a colour at each corner.
struct Facet {
    std::array<Pixel, 4> corners;
    std::array<Colour, 4> colours;
};

struct Stroke {
    std::vector<Pixel> points;
    Colour colour = ink;
    double width = 1;
};

struct TextLabel {
    std::string text;
    Pixel at;            ///< halfway up the letters
    double anchor = 0.5; ///< the fraction of the text that lies before `at`
    double size = 15;
    double room = 1000; ///< wider text shrinks, and is then cut short
    bool upwards = false;
};

/// A drawing's areas are painted so many times finer, since their edges are not antialiased.
inline constexpr int supersampling = 2;

/// Rows of 0xRRGGBB, with `supersampling` of them along a pixel of the drawing.
struct Bitmap {
    Pixel corner; ///< the top left
    int columns = 0;
    std::vector<std::uint32_t> pixels;
};

/// What is painted, in the order of the members.
struct Drawing {
    int width = 0;
    int height = 0;
    std::vector<Bitmap> bitmaps;
    std::vector<Stroke> behind;
    std::vector<Facet> facets;
    std::vector<Stroke> strokes;
    std::vector<TextLabel> letterings;
};

/// Throws an InputError if this build has no cairo.
void require_drawing();

/// In pixels, of letters of this size.
double text_width(const std::string& text, double size);

/// The bytes of a PNG file.
std::string render_png(const Drawing& drawing);

} // namespace iganet
