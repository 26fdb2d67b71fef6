#include "iganet/sketch/arrangement.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/geometry/conditions.h"

namespace iganet {
namespace {

constexpr int most_curves = 5000;
/// Points coincide within this share of the outline's size.
constexpr double coincidence = 1e-7;
/// In other cases they may drift so many times further apart.
constexpr double drift = 4;
constexpr int kept_bits = 38;
/// Segments that share a vertex are searched for contacts from this share of their length on.
constexpr double joint_margin = 1e-3;
/// Two segments are the same if they have these points in common.
constexpr std::array probes = {0.45, 0.15, 0.8};
/// A pass finds one crossing for each pair of segments.
constexpr int crossing_passes = 12;
constexpr int newton_steps = 7;
constexpr double least_crossing_sine = 0.01;
constexpr double tangency_reach = 0.005;

bool are_finite(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e100; });
}

std::vector<Expr> entries_of(const Path<Expr>& path) {
    std::vector<Expr> entries;
    std::ignore = path.mapped<double>([&](const Expr& entry, bool) {
        entries.push_back(entry);
        return 0.0;
    });
    return entries;
}

/// None unless it is finite.
std::optional<Path<double>> path_in_case(const Path<Expr>& path,
                                         const std::vector<double>& parameters) {
    const std::vector<double> values = in_case(Program(entries_of(path)), parameters);
    auto next = values.begin();
    return are_finite(values)
               ? std::optional(path.mapped<double>([&](const Expr&, bool) { return *next++; }))
               : std::nullopt;
}

/// With both ends.
std::vector<double> corners_of(const Path<double>& path) {
    std::vector<double> corners = path.breakpoints();
    std::erase_if(corners, [&](double t) {
        constexpr double step = 1e-9;
        return t > 0 && t < 1 &&
               dot(path.velocity(t - step).normalised(), path.velocity(t + step).normalised()) >
                   std::cos(one_degree);
    });
    return corners;
}

/// A step of Newton's method.
template <class T>
std::array<T, 2> towards_crossing(const Path<T>& a, const Path<T>& b, const std::array<T, 2>& at) {
    const Planar<T> gap = b.at(at[1]) - a.at(at[0]);
    const Planar<T> first = a.velocity(at[0]);
    const Planar<T> second = b.velocity(at[1]);
    const T area = cross(first, second);
    return {at[0] + cross(gap, second) / area, at[1] + cross(gap, first) / area};
}

/// Near `t`, the parameter on `a` at which it runs parallel to `b`.
double tangency_on(const Path<double>& a, const Trace& b, double t) {
    const auto turns_left = [&](double at) {
        return cross(a.velocity(at), b.path().velocity(b.nearest(a.at(at)).t)) > 0;
    };
    const double low = t - tangency_reach;
    const bool is_left_below = turns_left(low);
    double from = low;
    double to = t + tangency_reach;
    while (to - from > 1e-14) {
        (turns_left(std::midpoint(from, to)) == is_left_below ? from : to) =
            std::midpoint(from, to);
    }
    return from;
}

std::string collision(const Loop& first, const Loop& second, const Vec& point) {
    return &first == &second
               ? fmt::format("{} crosses or touches itself at {}", first.place, format_point(point))
               : fmt::format("{} and {} collide: they cross or touch at {}", first.place,
                             second.place, format_point(point));
}

} // namespace

std::string format_point(const Vec& point) {
    const auto tidy = [&](double value) {
        return std::abs(value) < 1e-9 * point.length() ? 0 : value;
    };
    return fmt::format("({:.6g}, {:.6g})", tidy(point.x), tidy(point.y));
}

Arrangement::Arrangement(const Sketch& sketch, std::vector<double> parameters)
    : parameters_(std::move(parameters)), loops_{&sketch.outline},
      first_region_(1 + count(sketch.holes)), conditions_(sketch.conditions) {
    for (const auto* loops : {&sketch.holes, &sketch.regions}) {
        for (const Loop& loop : *loops) {
            loops_.push_back(&loop);
        }
    }
    if (const auto broken = first_broken(conditions_, margins_of(conditions_), parameters_)) {
        throw InputError(*broken);
    }
    std::vector<Stroke> all = strokes();
    add_vertices(all);
    const std::size_t lasting = conditions_.size();
    for (int pass = 0; pass == 0 || (pass < crossing_passes && add_crossings()); ++pass) {
        conditions_.resize(lasting);
        segments_.clear();
        for (const Stroke& stroke : all) {
            cut(stroke);
        }
        compile();
    }
}

Vec Arrangement::value_of(const VecFormula& point) const {
    const std::vector<double> values = in_case(Program({point.x, point.y}), parameters_);
    return {values[0], values[1]};
}

void Arrangement::require_together(const VecFormula& a, const VecFormula& b,
                                   const std::string& what) {
    const Expr margin = std::pow(drift * tolerance_, 2) - dot(a - b, a - b);
    if (!margin.constant()) {
        conditions_.push_back(
            {margin,
             what + " in the middle of the ranges, which one layout needs in every case, but not"});
    }
}

std::vector<Arrangement::Stroke> Arrangement::strokes() {
    double curves = 0;
    for (const Loop* loop : loops_) {
        for (const Curve& curve : loop->curves) {
            curves += curve.knots ? 1 + count(curve.points) / 8.0 : 1;
        }
    }
    limits::require(std::floor(curves), most_curves, "curves");
    std::vector<Stroke> all;
    for (int loop = 0; loop < count(loops_); ++loop) {
        for (const Curve& curve : loops_[loop]->curves) {
            const Path<Expr> path = path_of(curve);
            const std::optional<Path<double>> numbers = path_in_case(path, parameters_);
            if (!numbers) {
                throw InputError(loops_[loop]->place + ": a dimension is not a finite number");
            }
            const std::vector<double> ends = corners_of(*numbers);
            for (int i = 0; i + 1 < count(ends); ++i) {
                all.push_back({{.path = count(ends) > 2 ? path.part(ends[i], ends[i + 1]) : path,
                                .owners = {{loop, &curve}}},
                               Trace(numbers->part(ends[i], ends[i + 1]))});
            }
        }
    }
    for (const Stroke& stroke : all) {
        if (stroke.whole.owners[0].loop == 0) {
            tolerance_ = std::max(
                tolerance_, coincidence * (stroke.trace.high() - all[0].trace.low()).length());
        }
    }
    std::vector<int> kept(loops_.size());
    std::erase_if(all, [&](const Stroke& stroke) {
        const int loop = stroke.whole.owners[0].loop;
        if ((stroke.trace.high() - stroke.trace.low()).length() > tolerance_) {
            ++kept[loop];
            return false;
        }
        require_together(stroke.whole.path.at(0), stroke.whole.path.at(1),
                         fmt::format("{}: the side at {} has no length", loops_[loop]->place,
                                     format_point(stroke.trace.low())));
        return true;
    });
    if (const auto empty = std::ranges::find(kept, 0); empty != kept.end()) {
        throw InputError(loops_[empty - kept.begin()]->place + " has no size beside the outline");
    }
    return all;
}

void Arrangement::add_vertices(std::vector<Stroke>& strokes) {
    const auto vertex_at = [&](const Stroke& stroke) {
        const Vec place = stroke.trace.path().at(0);
        const VecFormula point = stroke.whole.path.at(0);
        const int loop = stroke.whole.owners[0].loop;
        const int vertex =
            static_cast<int>(std::ranges::find_if(places_,
                                                  [&](const Vec& other) {
                                                      return dot(other - place, other - place) <=
                                                             tolerance_ * tolerance_;
                                                  }) -
                             places_.begin());
        if (vertex == count(places_)) {
            vertices_.push_back(point);
            places_.push_back(place);
            is_of_region_.push_back(false);
        }
        require_together(
            point, vertices_[vertex],
            fmt::format("{} meets another corner at {}", loops_[loop]->place, format_point(place)));
        is_of_region_[vertex] = is_of_region_[vertex] || is_region(loop);
        return vertex;
    };
    for (auto first = strokes.begin(); first != strokes.end();) {
        const auto last = std::find_if(first, strokes.end(), [&](const Stroke& stroke) {
            return stroke.whole.owners[0].loop != first->whole.owners[0].loop;
        });
        if (last - first > 1 || !first->whole.path.is_conic()) {
            for (auto stroke = first; stroke != last; ++stroke) {
                (stroke == first ? last : stroke)[-1].whole.ends[1] = stroke->whole.ends[0] =
                    vertex_at(*stroke);
            }
        }
        first = last;
    }
}

void Arrangement::cut(const Stroke& stroke) {
    struct Stop {
        double t;
        int vertex;
        Expr formula;
    };
    const auto& [path, ends, owners] = stroke.whole;
    const std::string& place = loops_[owners[0].loop]->place;
    std::vector<Stop> stops;
    for (int vertex = 0; vertex < count(vertices_); ++vertex) {
        if (vertex == ends[0] || vertex == ends[1] ||
            !(is_of_region_[vertex] || is_region(owners[0].loop))) {
            continue;
        }
        if (const auto foot = stroke.trace.nearest(places_[vertex], tolerance_);
            foot.distance < tolerance_) {
            stops.push_back({foot.t, vertex, path.parameter_of(vertices_[vertex], foot.t)});
            require_together(
                path.at(stops.back().formula), vertices_[vertex],
                fmt::format("{} meets another loop at {}", place, format_point(places_[vertex])));
        }
    }
    if (stops.empty()) {
        add_segment(stroke.whole, place);
        return;
    }
    std::ranges::sort(stops, {}, &Stop::t);
    if (ends[0] < 0) {
        stops.push_back({stops[0].t + 1, stops[0].vertex, stops[0].formula + 1});
    } else {
        stops.insert(stops.begin(), {0, ends[0], 0});
        stops.push_back({1, ends[1], 1});
    }
    for (int i = 0; i + 1 < count(stops); ++i) {
        const Stop& from = stops[i];
        const Stop& to = stops[i + 1];
        conditions_.push_back({to.formula - from.formula,
                               fmt::format("{}: the corners or crossings that are at {} and {} in "
                                           "the middle of the ranges pass each other",
                                           place, format_point(places_[from.vertex]),
                                           format_point(places_[to.vertex]))});
        add_segment({path.part(from.formula, to.formula), {from.vertex, to.vertex}, owners}, place);
    }
}

void Arrangement::add_segment(Segment segment, const std::string& place) {
    for (Segment& known : segments_) {
        if (std::minmax(known.ends[0], known.ends[1]) !=
                std::minmax(segment.ends[0], segment.ends[1]) ||
            (segment.ends[0] < 0 && !is_region(segment.owners[0].loop))) {
            continue;
        }
        const Trace trace(path_in_case(known.path, parameters_).value_or(Path<double>()));
        const auto foot = [&](double t) {
            return trace.nearest(value_of(segment.path.at(t)), drift * tolerance_);
        };
        if (std::ranges::all_of(probes, [&](double t) { return foot(t).distance < HUGE_VAL; })) {
            for (const double t : probes) {
                const VecFormula point = segment.path.at(t);
                require_together(point, known.path.at(known.path.parameter_of(point, foot(t).t)),
                                 fmt::format("{} runs along another loop", place));
            }
            const double t = probes.front();
            segment.owners[0].is_forward =
                dot(value_of(segment.path.velocity(t)), trace.path().velocity(foot(t).t)) > 0;
            known.owners.push_back(segment.owners[0]);
            return;
        }
    }
    segments_.push_back(std::move(segment));
}

bool Arrangement::add_crossings() {
    if (first_region_ == count(loops_)) {
        return false;
    }
    const Figure first = figure(parameters_);
    const std::size_t before = vertices_.size();
    const auto add = [&](const VecFormula& point) {
        const Vec place = value_of(point);
        // Three curves may meet in one point.
        if (std::ranges::none_of(
                places_, [&](const Vec& known) { return (known - place).length() < tolerance_; })) {
            vertices_.push_back(point);
            places_.push_back(place);
            is_of_region_.push_back(true);
        }
    };
    for (auto [pair, at] : contacts(first)) {
        const int loop = segments_[pair[0]].owners[0].loop;
        const int other = segments_[pair[1]].owners[0].loop;
        const double sine = cross(first.path(pair[0]).velocity(at[0]).normalised(),
                                  first.path(pair[1]).velocity(at[1]).normalised());
        if (loop == other || !is_region(std::max(loop, other))) {
            continue;
        }
        if (std::abs(sine) < least_crossing_sine) {
            // The more a curve bends, the less its point of contact can move along it.
            const int own = first.path(pair[0]).is_line() ? 1 : 0;
            const Trace& touched = first.traces[pair[1 - own]];
            const double t = tangency_on(first.path(pair[own]), touched, at[own]);
            if (touched.nearest(first.path(pair[own]).at(t)).distance < tolerance_) {
                add(segments_[pair[own]].path.at(t));
            }
            continue;
        }
        for (int step = 0; step < newton_steps; ++step) {
            at = towards_crossing(first.path(pair[0]), first.path(pair[1]), at);
        }
        const Path<Expr>& a = segments_[pair[0]].path;
        const Path<Expr>& b = segments_[pair[1]].path;
        // A spline is cut at a fixed parameter, since its knots cannot move.
        std::array<Expr, 2> moving{at[0], at[1]};
        const int steps = a.spline || b.spline ? 0 : a.is_line() && b.is_line() ? 1 : newton_steps;
        for (int step = 0; step < steps; ++step) {
            moving = towards_crossing(a, b, moving);
        }
        add(b.spline ? b.at(moving[1]) : a.at(moving[0]));
    }
    return vertices_.size() > before;
}

void Arrangement::compile() {
    std::vector<Expr> entries;
    for (const VecFormula& vertex : vertices_) {
        entries.insert(entries.end(), {vertex.x, vertex.y});
    }
    for (const Segment& segment : segments_) {
        std::ranges::copy(entries_of(segment.path), std::back_inserter(entries));
    }
    entries_ = Program(entries);
    margins_ = margins_of(conditions_);
}

Figure Arrangement::figure(const std::vector<double>& parameters) const {
    const std::vector<double> values = in_case(entries_, parameters);
    auto next = values.begin();
    const auto take = [&](const Expr&, bool is_length) {
        const double value = *next++;
        const double scale = is_length ? tolerance_ / coincidence : std::abs(value);
        const double quantum = std::exp2(std::ceil(std::log2(1.1 * scale)) - kept_bits);
        return quantum > 0 ? quantum * std::round(value / quantum) : value;
    };
    Figure result;
    for (const VecFormula& vertex : vertices_) {
        result.vertices.push_back({take(vertex.x, true), take(vertex.y, true)});
    }
    for (const Segment& segment : segments_) {
        if (segment.owners[0].curve->is_periodic) {
            result.periodic.insert(count(result.traces));
        }
        result.traces.emplace_back(segment.path.mapped<double>(take));
    }
    return result;
}

std::vector<Arrangement::Contact> Arrangement::contacts(const Figure& figure) const {
    std::vector<Contact> found;
    const auto range = [&](int own, int other) {
        const auto is_shared = [&](int end) {
            const int vertex = segments_[own].ends[end];
            return vertex >= 0 && std::ranges::count(segments_[other].ends, vertex) > 0;
        };
        return Trace::Range{is_shared(0) ? joint_margin : 0, is_shared(1) ? 1 - joint_margin : 1};
    };
    for (int i = 0; i < count(segments_); ++i) {
        for (int j = segments_[i].path.spline ? i : i + 1; j < count(segments_); ++j) {
            const Trace::Range own = range(i, j);
            const double tolerance =
                own == Trace::Range{0, 1} ? tolerance_ : joint_margin * tolerance_;
            if (const auto at =
                    figure.traces[i].contact(own, figure.traces[j], range(j, i), tolerance)) {
                found.push_back({{i, j}, *at});
            }
        }
    }
    return found;
}

std::optional<std::string> Arrangement::shared_boundary(const Figure& figure) const {
    // Only a region may meet another loop, and no loop meets itself.
    std::map<std::pair<int, int>, std::vector<int>> visits;
    for (int i = 0; i < count(segments_); ++i) {
        std::map<int, int> runs;
        for (const Segment::Owner& owner : segments_[i].owners) {
            const int kind = is_region(owner.loop) ? owner.loop : 0;
            if (const auto [earlier, is_new] = runs.emplace(kind, owner.loop); !is_new) {
                return collision(*loops_[earlier->second], *loops_[owner.loop],
                                 figure.path(i).at(0.5));
            }
            for (const int vertex : segments_[i].ends) {
                std::vector<int>& loops = visits[{vertex, kind}];
                loops.push_back(owner.loop);
                if (vertex >= 0 && loops.size() > 2) {
                    return collision(*loops_[loops.front()], *loops_[owner.loop],
                                     figure.vertices[vertex]);
                }
            }
        }
    }
    return std::nullopt;
}

std::optional<std::string> Arrangement::misplaced_loop(const Figure& figure) const {
    std::set<std::pair<int, int>> enters; // the first has a segment inside the second
    std::set<int> seen;
    for (int i = 0; i < count(segments_); ++i) {
        const std::vector<Segment::Owner>& owners = segments_[i].owners;
        if (!is_region(owners.back().loop) && !seen.insert(owners[0].loop).second) {
            continue;
        }
        const Vec point = figure.path(i).at(0.5);
        std::vector<double> angles(loops_.size());
        for (int j = 0; j < count(segments_); ++j) {
            const double angle = j == i ? NAN : figure.traces[j].angle_from(point);
            for (const Segment::Owner& owner : segments_[j].owners) {
                angles[owner.loop] += owner.is_forward ? angle : -angle;
            }
        }
        for (int loop = 0; loop < count(loops_); ++loop) {
            for (const Segment::Owner& owner : owners) {
                if (std::abs(angles[loop]) > half_turn) {
                    enters.emplace(owner.loop, loop);
                }
            }
        }
    }
    for (int hole = 1; is_hole(hole); ++hole) {
        if (!enters.contains({hole, 0})) {
            return fmt::format("{} lies outside {}", loops_[hole]->place, loops_[0]->place);
        }
    }
    for (const auto& [inner, outer] : enters) {
        if (is_hole(inner) && is_hole(outer)) {
            return fmt::format("{} lies inside {}", loops_[inner]->place, loops_[outer]->place);
        }
        if (is_region(inner) && is_region(outer) && enters.contains({outer, inner})) {
            return fmt::format("{} and {} overlap, and neither lies within the other",
                               loops_[inner]->place, loops_[outer]->place);
        }
    }
    return std::nullopt;
}

std::optional<std::string> Arrangement::fault(const std::vector<double>& parameters) const {
    if (auto broken = first_broken(conditions_, margins_, parameters)) {
        return broken;
    }
    if (!are_finite(in_case(entries_, parameters))) {
        return "a dimension is not a finite number";
    }
    const Figure own = figure(parameters);
    if (auto shared = shared_boundary(own)) {
        return shared;
    }
    if (const std::vector<Contact> found = contacts(own); !found.empty()) {
        const auto [first, second] = found.front().segments;
        return collision(*loops_[segments_[first].owners[0].loop],
                         *loops_[segments_[second].owners[0].loop],
                         own.path(first).at(found.front().at[0]));
    }
    return misplaced_loop(own);
}

std::vector<double> Arrangement::areas(const Figure& figure) const {
    std::vector<double> result(loops_.size());
    for (int i = 0; i < count(segments_); ++i) {
        const double area = figure.traces[i].area_from(figure.traces[0].low());
        for (const Segment::Owner& owner : segments_[i].owners) {
            result[owner.loop] += owner.is_forward ? area : -area;
        }
    }
    return result;
}

} // namespace iganet
