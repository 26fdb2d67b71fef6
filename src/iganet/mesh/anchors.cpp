#include "iganet/mesh/anchors.h"

#include "iganet/formula/calculus.h"
#include "iganet/mesh/axis_classes.h"
#include "iganet/mesh/formula_bounds.h"
#include "iganet/mesh/reparametrise.h"

namespace iganet {
namespace {

/// Past these, features are left to the quadrature: the anchors of a class of axes, those that
/// move, and its control points times its spans.
constexpr int max_anchors = 64;
constexpr int max_moving_anchors = 40;
constexpr double max_anchored_size = 4e4;
/// The offsets of a narrow formula that are tried as its centre.
constexpr int max_centres = 8;
constexpr int max_root_steps = 5;
/// As shares of an axis: anchors are one within the first, and are kept the second apart.
constexpr double anchor_rounding = 1e-11;
constexpr double min_anchor_gap = 1e-7;
/// An anchor whose feature has left the patch waits within this share of the axis from the end.
constexpr double parking_share = 0.05;
/// Knots are multiples of this, so that they do not depend on how formulas were rounded.
constexpr double knot_unit = 0x1p-36;

constexpr double short_piece_share = 0.02;
constexpr double max_squeeze = 20;
/// A quadratic change makes the integrands rational, and needs so many more Gauss points.
constexpr int extra_gauss_points = 3;

/// A place along a class of axes, from 0 to 1.
struct Anchor {
    Expr formula;
    std::vector<double> values; ///< [case]

    Anchor(Expr given, const CaseTable& cases) : formula(std::move(given)) {
        const Program program({formula});
        for (std::int64_t row = 0; row < cases.cases; ++row) {
            values.push_back(program.run([&](const Symbol& symbol) {
                return cases.values[row * cases.parameters + symbol.index];
            })[0]);
        }
    }

    [[nodiscard]] bool is_near(const std::vector<double>& others, double slack) const {
        return std::ranges::equal(values, others, [&](double a, double b) {
            return std::abs(a - b) <= slack || (std::isnan(a) && std::isnan(b));
        });
    }
    [[nodiscard]] bool moves() const {
        return !is_near(std::vector(values.size(), values[0]), anchor_rounding);
    }
};

/// A line, and where it was seen.
struct SeenLine {
    const SwitchLine* line;
    int patch;
    std::int64_t row;
};

/// Follows the root of a line's level from the case in which it was seen. Each step solves the
/// Taylor polynomial of degree 2, so one is exact for lines, circles and their like on a box.
Anchor follow(const SeenLine& seen, const AxisClasses& classes, const FamilyBounds& family) {
    const Geometry& geometry = family.geometry();
    const SwitchLine& line = *seen.line;
    const Symbol unknown{Symbol::Kind::stored};
    const bool is_time = line.axis == geometry.time_axis();
    std::vector<Expr> position(line.physical.begin(), line.physical.end());
    if (is_time) {
        position[physical_time] = geometry.time.value_or(TimeSpan()).at(Expr(unknown));
    } else {
        std::ranges::copy(
            position_along(geometry, seen.patch, line.axis, line.parametric, Expr(unknown)),
            position.begin());
    }
    const Expr level = substitute(line.level, [&](const Symbol& symbol) {
        return symbol.kind == Symbol::Kind::coordinate ? position[symbol.index] : Expr(symbol);
    });
    const Expr slope = partial_derivative(level, unknown);
    const Expr bend = partial_derivative(slope, unknown);
    const double direction =
        Anchor(substitute(slope, unknown, line.at), family.cases()).values[seen.row] < 0 ? -1 : 1;
    const Expr discriminant = call(Op::max, slope * slope - 2 * level * bend, 0);
    const Expr next = Expr(unknown) -
                      (bend.is(0) ? level / slope
                                  : 2 * level / (slope + direction * call(Op::sqrt, discriminant)));
    const auto anchor_at = [&](const Expr& root) {
        return Anchor(classes.along(seen.patch, line.axis, root), family.cases());
    };
    Expr root = substitute(next, unknown, line.at);
    for (int step = 1; step < max_root_steps; ++step) {
        const Expr better = substitute(next, unknown, root);
        if (anchor_at(better).is_near(anchor_at(root).values, 0.01 * anchor_rounding)) {
            break;
        }
        root = better;
    }
    return anchor_at(root);
}

/// Those that cover all lines and the geometry's knots; none if no line moves, or too many do.
std::vector<Anchor> anchors_of(const std::vector<SeenLine>& lines, int number,
                               const AxisClasses& classes, const FamilyBounds& family) {
    std::vector<Anchor> anchors;
    const auto add = [&](const Anchor& anchor, double slack) {
        for (const Anchor& own : {anchor, Anchor(1 - anchor.formula, family.cases())}) {
            if (std::ranges::none_of(anchors, [&](const Anchor& known) {
                    return known.is_near(own.values, slack);
                })) {
                anchors.push_back(own);
            }
            if (!classes[number].mirrored) {
                break;
            }
        }
    };
    double size = 0;
    for (const auto& [patch, axis, flipped] : classes[number].members) {
        const TensorBasis& basis = family.geometry().patches[patch].basis;
        const std::vector<double> ends =
            axis < count(basis) ? basis[axis].breakpoints() : std::vector<double>(2);
        size += static_cast<double>(size_of(basis)) * (count(ends) - 1);
        for (int i = 1; i + 1 < count(ends) && count(anchors) <= max_anchors; ++i) {
            add({classes.along(patch, axis, ends[i]), family.cases()}, 2e-5);
        }
    }
    for (const SeenLine& seen : lines) {
        const int axis = seen.line->axis;
        const double at = classes.along(seen.patch, axis, seen.line->at);
        const double slack = seen.line->slack / classes.range(seen.patch, axis).width();
        const auto covers = [&](const Anchor& anchor) {
            return std::abs(anchor.values[seen.row] - at) <= slack;
        };
        if (count(anchors) > max_anchors || size * (count(anchors) + 2) > max_anchored_size ||
            std::ranges::count_if(anchors, &Anchor::moves) > max_moving_anchors) {
            return {};
        }
        if (!is_moving({seen.line->level}, family)) {
            add({at, family.cases()}, slack);
        } else if (std::ranges::none_of(anchors, covers)) {
            const Anchor followed = follow(seen, classes, family);
            add(covers(followed) ? followed : Anchor(at, family.cases()), slack);
        }
    }
    return std::ranges::any_of(anchors, &Anchor::moves) ? anchors : std::vector<Anchor>();
}

/// From 0 to 1 and strictly increasing, in any case at all.
std::vector<Expr> in_order(std::vector<Anchor> anchors) {
    std::ranges::sort(anchors, {},
                      [](const Anchor& anchor) { return std::fmin(anchor.values[0], 2); });
    std::vector<Expr> places;
    for (const Anchor& anchor : anchors) {
        const Expr& at = anchor.formula;
        const Expr outside = call(Op::max, -at, at - 1);
        const Expr parked = parking_share * select(call(Op::less, outside, 1), outside, 1);
        Expr place = select(call(Op::less_equal, outside, 0), at,
                            select(call(Op::less, at, 0), parked, 1 - parked));
        // One step of an insertion sort.
        for (Expr& earlier : places) {
            place = call(Op::max, std::exchange(earlier, call(Op::min, earlier, place)), place);
        }
        places.push_back(place);
    }
    places.insert(places.begin(), 0);
    for (int i = 1; i < count(places); ++i) {
        places[i] = call(Op::min, call(Op::max, places[i], places[i - 1] + min_anchor_gap),
                         1 - (count(places) - i) * min_anchor_gap);
    }
    places.emplace_back(1);
    return places;
}

/// Each piece is as long as it ever gets, relative to the others. In a `smooth` change, short ones
/// are squeezed as much as any other ever is, so that the change stays linear on them.
std::vector<double> knots_for(const std::vector<Expr>& places, const CaseTable& cases,
                              bool smooth) {
    std::vector<double> longest;
    double squeeze = 1;
    for (int i = 1; i < count(places); ++i) {
        const auto [least, most] =
            std::ranges::minmax(Anchor(places[i] - places[i - 1], cases).values);
        longest.push_back(most);
        squeeze = smooth && most > short_piece_share
                      ? std::clamp(most / least, squeeze, max_squeeze)
                      : squeeze;
    }
    std::vector<double> knots = {0};
    for (const double length : longest) {
        knots.push_back(knots.back() + (length > short_piece_share ? 1 : squeeze) * length);
    }
    const double total = knots.back();
    for (double& knot : knots) {
        knot = std::round(knot / total / knot_unit) * knot_unit;
    }
    return knots;
}

void reparametrise(Problem& problem, const AxisClasses& classes, int number,
                   const std::vector<Expr>& places, const std::vector<double>& knots) {
    Geometry& geometry = problem.geometry;
    if (classes[number].members.front().axis == geometry.time_axis()) {
        for (int i = 1; geometry.time && i + 1 < count(knots); ++i) {
            geometry.time->anchors.push_back({knots[i], places[i]});
        }
        return;
    }
    for (const auto& [patch, axis, flipped] : classes[number].members) {
        const auto [low, high] = classes.range(patch, axis);
        std::vector<double> own_knots;
        std::vector<Expr> own_places;
        for (int i = 0; i < count(knots); ++i) {
            const int k = flipped ? count(knots) - 1 - i : i;
            own_knots.push_back(std::lerp(low, high, flipped ? 1 - knots[k] : knots[k]));
            own_places.push_back(low + (high - low) * (flipped ? 1 - places[k] : places[k]));
        }
        geometry.patches[patch] =
            reparametrised(geometry.patches[patch], axis, own_knots, own_places,
                           std::ranges::any_of(problem.fields, &Field::needs_c1));
        geometry.anchored_axes.emplace(patch, axis);
    }
}

/// Where the offsets such as x - a of a narrow, moving formula vanish.
std::vector<Sighting> centres_of(const Features& features, const std::vector<TensorBasis>& meshes,
                                 const FamilyBounds& family) {
    const bool is_narrow = std::ranges::any_of(features.narrow, [&](const auto& entry) {
        return std::ranges::any_of(entry.second, [&](const Stretch& stretch) {
            return is_too_narrow(stretch, meshes[entry.first][stretch.axis]);
        });
    });
    std::vector<Sighting> found;
    int tried = 0;
    for (const Expr& offset : FormulaBounds(features.term.formula).offsets()) {
        if (const DataTerm step{call(Op::less, offset, 0), features.term.regions};
            is_narrow && is_moving(step, family) && ++tried <= max_centres) {
            std::ranges::move(survey(step, family), std::back_inserter(found));
        }
    }
    return found;
}

} // namespace

bool anchor_moving_features(Problem& problem, const std::vector<Features>& features,
                            const FamilyBounds& family) {
    if (std::ranges::none_of(features,
                             [&](const Features& one) { return is_moving(one.term, family); })) {
        return false;
    }
    const std::vector<TensorBasis> meshes = problem.even_meshes(problem.resolution);
    std::vector<Sighting> sightings;
    for (const Features& one : features) {
        std::ranges::copy(one.sightings, std::back_inserter(sightings));
        std::ranges::move(centres_of(one, meshes, family), std::back_inserter(sightings));
    }
    const AxisClasses classes(problem);
    std::map<int, std::vector<SeenLine>> lines;
    for (const Sighting& sighting : sightings) {
        for (const SwitchLine& line : sighting.lines) {
            // The points of a family of files are no formulas.
            if (line.axis == problem.geometry.time_axis() ||
                shapes_of(problem.parameters) == nullptr) {
                lines[classes.number_of(sighting.patch, line.axis)].push_back(
                    {&line, sighting.patch, sighting.row});
            }
        }
    }
    // All are found before any patch changes.
    std::map<int, std::vector<Expr>> places;
    for (const auto& [number, own] : lines) {
        if (std::vector<Anchor> anchors = anchors_of(own, number, classes, family);
            !anchors.empty()) {
            places[number] = in_order(std::move(anchors));
        }
    }
    std::set<int> bent_axes;
    for (const auto& [number, own] : places) {
        const int axis = classes[number].members.front().axis;
        const bool smooth = axis != problem.geometry.time_axis() &&
                            std::ranges::any_of(problem.fields, &Field::needs_c1);
        reparametrise(problem, classes, number, own, knots_for(own, family.cases(), smooth));
        // After a quadratic change, it takes twice the degree to hold a cubic.
        if (int& degree = problem.resolution.degree[axis];
            smooth && bent_axes.insert(axis).second) {
            degree = std::max(degree, 2 * std::min(degree, 3));
            problem.resolution.quadrature[axis] =
                std::max(problem.resolution.quadrature[axis], degree + 1 + extra_gauss_points);
        }
    }
    return !places.empty();
}

} // namespace iganet
