#include "iganet/cad/dxf/shapes.h"

#include "iganet/base/error.h"
#include "iganet/cad/dxf/nurbs.h"

namespace iganet::dxf {
namespace {

struct Vertex {
    Xy place;
    double bulge = 0;
};

/// Points in space are seen from above, which must not shorten the curve.
void require_level(const std::vector<Xy>& points, const std::vector<double>& heights) {
    Box box;
    for (const Xy point : points) {
        box.add(point_at(point));
    }
    // An upright line shrinks to a point, and does no harm.
    if (!heights.empty() && box.diagonal() > 0 &&
        std::ranges::max(heights) - std::ranges::min(heights) > 1e-3 * box.diagonal()) {
        throw InputError("it is not parallel to the xy plane; flatten the drawing");
    }
}

std::vector<Xy> points_of(const Record& record, int code) {
    const std::vector<double> x = record.numbers(code);
    const std::vector<double> y = record.numbers(code + 10);
    if (x.size() != y.size()) {
        throw InputError("one of its points lacks a coordinate");
    }
    std::vector<Xy> points;
    for (int i = 0; i < count(x); ++i) {
        points.emplace_back(x[i], y[i]);
    }
    require_level(points, record.numbers(code + 20));
    return points;
}

/// Anticlockwise. Equal angles make a whole turn.
double sweep_between(double first, double last) {
    const double sweep = std::fmod(std::fmod(last - first, full_turn) + full_turn, full_turn);
    return sweep < 1e-9 || sweep > full_turn - 1e-9 ? full_turn : sweep;
}

std::vector<Segment> polyline(const std::vector<Vertex>& vertices, bool is_closed,
                              const Affine& plane) {
    std::vector<Segment> result;
    for (int i = 0; i < count(vertices) - (is_closed ? 0 : 1); ++i) {
        const Xy next = vertices[(i + 1) % vertices.size()].place;
        result.push_back(
            Segment::bulging(vertices[i].place, next, vertices[i].bulge).mapped(plane));
    }
    return result;
}

std::vector<Segment> light_polyline(const Record& entity) {
    const std::vector<Xy> points = points_of(entity, 10);
    std::vector<Vertex> vertices;
    for (const Group& group : entity.groups) {
        if (group.code == 10) {
            vertices.push_back({points[vertices.size()]});
        } else if (group.code == 42 && !vertices.empty()) {
            vertices.back().bulge = group.number();
        }
    }
    return polyline(vertices, entity.has_flag(1), plane_of(entity));
}

std::vector<Segment> heavy_polyline(std::span<const Record> records) {
    std::vector<Vertex> vertices;
    std::vector<Xy> points;
    std::vector<double> heights;
    for (int i = 1; i < count(records) && records[i].type == "VERTEX"; ++i) {
        if (!records[i].has_flag(16)) { // else a control point of the curve that the others trace
            vertices.push_back({point_of(records[i], 10), records[i].number(42)});
            points.push_back(vertices.back().place);
            heights.push_back(records[i].number(30));
        }
    }
    const bool is_spatial = records[0].has_flag(8);
    if (is_spatial) {
        require_level(points, heights);
    }
    return polyline(vertices, records[0].has_flag(1), is_spatial ? Affine() : plane_of(records[0]));
}

Segment circle(const Record& entity) {
    const double radius = std::abs(entity.number(40));
    const bool is_arc = entity.type == "ARC";
    const double first = is_arc ? entity.number(50) * full_turn / 360 : 0;
    const double last = is_arc ? entity.number(51, 360) * full_turn / 360 : full_turn;
    // An arc of no length is left over from trimming, and must not become a hole.
    const double sweep = std::abs(last - first) < 1e-9 ? 0 : sweep_between(first, last);
    return Segment::conic(point_of(entity, 10), radius, {0, radius}, first, sweep)
        .mapped(plane_of(entity));
}

/// Its points are not in its own coordinates, but its sense is.
Segment ellipse(const Record& entity) {
    const Xy major = point_of(entity, 11);
    const Xy minor = major * Xy(0, entity.number(40, 1) * plane_of(entity).along_x.real());
    const double first = entity.number(41);
    const double last = entity.number(42, full_turn);
    // Files round 2 pi to as few as six digits.
    const bool is_whole = std::abs(last - first - full_turn) < 1e-4;
    return Segment::conic(point_of(entity, 10), major, minor, first,
                          is_whole ? full_turn : sweep_between(first, last));
}

std::vector<Segment> spline(const Record& entity) {
    const bool is_closed = entity.has_flag(1) || entity.has_flag(2);
    Nurbs nurbs{entity.whole(71, 3), entity.numbers(40), points_of(entity, 10), entity.numbers(41)};
    if (nurbs.points.empty()) {
        nurbs = Nurbs::through(points_of(entity, 11), is_closed, point_of(entity, 12),
                               point_of(entity, 13));
    }
    nurbs.complete(is_closed);
    return nurbs.segments();
}

} // namespace

Xy point_of(const Record& record, int code) {
    return {record.number(code), record.number(code + 10)};
}

Affine plane_of(const Record& entity) {
    const double z = entity.number(230, 1);
    if (std::abs(point_of(entity, 210)) > 1e-6 * std::abs(z)) {
        throw InputError("it is not parallel to the xy plane; flatten the drawing");
    }
    return {.along_x = z < 0 ? -1 : 1};
}

bool is_curve(const Record& entity) {
    const std::string& type = entity.type;
    if (type == "POLYLINE") {
        return !entity.has_flag(16) && !entity.has_flag(64); // meshes
    }
    return type == "LINE" || type == "ARC" || type == "CIRCLE" || type == "ELLIPSE" ||
           type == "LWPOLYLINE" || type == "SPLINE";
}

std::vector<Segment> segments_of(std::span<const Record> records) {
    const Record& entity = records.front();
    if (entity.type == "LINE") {
        const Segment line = Segment::line(point_of(entity, 10), point_of(entity, 11));
        require_level(line.points, {entity.number(30), entity.number(31)});
        return {line};
    }
    if (entity.type == "LWPOLYLINE") {
        return light_polyline(entity);
    }
    if (entity.type == "POLYLINE") {
        return heavy_polyline(records);
    }
    if (entity.type == "SPLINE") {
        return spline(entity);
    }
    return {entity.type == "ELLIPSE" ? ellipse(entity) : circle(entity)};
}

} // namespace iganet::dxf
