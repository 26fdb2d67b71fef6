#include "iganet/plot/drawing.h"

#include "iganet/base/error.h"

#ifdef IGANET_WITH_CAIRO

#include <algorithm>
#include <memory>
#include <numbers>

#include <cairo.h>

#include "iganet/base/text.h"

namespace iganet {
namespace {

class Canvas {
public:
    Canvas(int width, int height)
        : surface_(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height),
                   cairo_surface_destroy),
          context_(cairo_create(surface_.get()), cairo_destroy) {
        cairo_set_source_rgb(pen(), 1, 1, 1);
        cairo_paint(pen());
        cairo_set_line_join(pen(), CAIRO_LINE_JOIN_ROUND);
        cairo_select_font_face(pen(), "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                               CAIRO_FONT_WEIGHT_NORMAL);
    }

    [[nodiscard]] cairo_t* pen() const { return context_.get(); }
    [[nodiscard]] cairo_surface_t* surface() const { return surface_.get(); }

private:
    std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)> surface_;
    std::unique_ptr<cairo_t, decltype(&cairo_destroy)> context_;
};

void use_colour(cairo_t* pen, const Colour& colour) {
    cairo_set_source_rgb(pen, colour[0], colour[1], colour[2]);
}

void paint(cairo_t* pen, const std::vector<Stroke>& strokes) {
    for (const Stroke& stroke : strokes) {
        for (const Pixel& point : stroke.points) {
            cairo_line_to(pen, point.x, point.y);
        }
        use_colour(pen, stroke.colour);
        cairo_set_line_width(pen, stroke.width);
        cairo_stroke(pen);
    }
}

void paint(cairo_t* pen, const std::vector<Facet>& facets) {
    cairo_pattern_t* mesh = cairo_pattern_create_mesh();
    for (const auto& [corners, colours] : facets) {
        cairo_mesh_pattern_begin_patch(mesh);
        for (unsigned i = 0; i < corners.size(); ++i) {
            cairo_mesh_pattern_line_to(mesh, corners[i].x, corners[i].y);
            cairo_mesh_pattern_set_corner_color_rgb(mesh, i, colours[i][0], colours[i][1],
                                                    colours[i][2]);
        }
        cairo_mesh_pattern_end_patch(mesh);
    }
    cairo_set_source(pen, mesh);
    cairo_pattern_destroy(mesh);
    cairo_paint(pen);
}

void paint(cairo_t* pen, Bitmap bitmap) {
    cairo_surface_t* image = cairo_image_surface_create_for_data(
        reinterpret_cast<unsigned char*>(bitmap.pixels.data()), CAIRO_FORMAT_RGB24, bitmap.columns,
        static_cast<int>(bitmap.pixels.size()) / bitmap.columns, 4 * bitmap.columns);
    cairo_save(pen);
    cairo_set_source_surface(pen, image, supersampling * bitmap.corner.x,
                             supersampling * bitmap.corner.y);
    cairo_paint(pen);
    cairo_restore(pen);
    cairo_surface_destroy(image);
}

double width_of(cairo_t* pen, const std::string& text) {
    cairo_text_extents_t extents;
    cairo_text_extents(pen, text.c_str(), &extents);
    return extents.x_advance;
}

/// cairo stops at anything but UTF-8, and the name of a file may be any bytes.
std::string printable(std::string text) {
    const bool is_text = is_utf8(text);
    std::ranges::replace_if(
        text, [&](unsigned char byte) { return byte < ' ' || (byte > '~' && !is_text); }, '?');
    return text;
}

void paint(cairo_t* pen, const TextLabel& lettering) {
    std::string text = printable(lettering.text);
    cairo_set_font_size(pen, lettering.size);
    const double size =
        lettering.size * std::clamp(0.97 * lettering.room / (width_of(pen, text) + 1), 0.7, 1.0);
    cairo_set_font_size(pen, size);
    for (std::string start = text.substr(0, 1000);
         width_of(pen, text) > lettering.room && !start.empty();) {
        start.pop_back();
        if (is_utf8(start)) {
            text.assign(start).append("…");
        }
    }
    cairo_save(pen);
    cairo_translate(pen, lettering.at.x, lettering.at.y);
    cairo_rotate(pen, lettering.upwards ? -std::numbers::pi / 2 : 0);
    cairo_move_to(pen, -lettering.anchor * width_of(pen, text), 0.35 * size);
    cairo_show_text(pen, text.c_str());
    cairo_restore(pen);
}

} // namespace

void require_drawing() {}

double text_width(const std::string& text, double size) {
    const Canvas canvas(1, 1);
    cairo_set_font_size(canvas.pen(), size);
    return width_of(canvas.pen(), printable(text));
}

std::string render_png(const Drawing& drawing) {
    const Canvas large(supersampling * drawing.width, supersampling * drawing.height);
    for (const Bitmap& bitmap : drawing.bitmaps) {
        paint(large.pen(), bitmap);
    }
    cairo_scale(large.pen(), supersampling, supersampling);
    paint(large.pen(), drawing.behind);
    paint(large.pen(), drawing.facets);

    const Canvas canvas(drawing.width, drawing.height);
    cairo_t* pen = canvas.pen();
    cairo_scale(pen, 1.0 / supersampling, 1.0 / supersampling);
    cairo_set_source_surface(pen, large.surface(), 0, 0);
    cairo_paint(pen);
    cairo_identity_matrix(pen);
    paint(pen, drawing.strokes);
    use_colour(pen, ink);
    for (const TextLabel& lettering : drawing.letterings) {
        paint(pen, lettering);
    }

    std::string bytes;
    const auto keep = [](void* target, const unsigned char* data, unsigned size) {
        static_cast<std::string*>(target)->append(data, data + size);
        return CAIRO_STATUS_SUCCESS;
    };
    for (const cairo_status_t status :
         {cairo_status(large.pen()), cairo_status(pen),
          cairo_surface_write_to_png_stream(canvas.surface(), keep, &bytes)}) {
        if (status != CAIRO_STATUS_SUCCESS) {
            throw RunError(std::string("cannot draw the picture: ") +
                           cairo_status_to_string(status));
        }
    }
    return bytes;
}

} // namespace iganet

#else

namespace iganet {

void require_drawing() {
    throw InputError("this build cannot draw, as cairo was not found; build with it, or write a "
                     ".vtkhdf file for ParaView, or with --check an .html file");
}

double text_width(const std::string& /*text*/, double /*size*/) {
    require_drawing();
    return 0;
}

std::string render_png(const Drawing& /*drawing*/) {
    require_drawing();
    return {};
}

} // namespace iganet

#endif
