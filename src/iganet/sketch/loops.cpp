#include "iganet/sketch/loops.h"

#include <fmt/format.h>

#include "iganet/sketch/path.h"
#include "iganet/spline/band_matrix.h"
#include <algorithm>

namespace iganet {
namespace {

/// Fillets may use up a side, whatever the rounding.
constexpr double fillet_slack = 1e-9;
/// The sway of a point falls by more than half with each further one.
constexpr int closed_lead = 40;

PlanePoint as_point(const VecFormula& point) { return {point.x, point.y}; }

} // namespace

void LoopMaker::require(const Expr& margin, const std::string& fault) const {
    if (!(margin.constant() > 0.0)) {
        conditions_->push_back({margin, fmt::format("{}: {}", place_, fault)});
    }
}

Curve LoopMaker::ellipse(const PlanePoint& centre, const std::array<Expr, 2>& radii,
                         const Expr& degrees) const {
    require(call(Op::min, radii[0], radii[1]), "a radius is not positive");
    const VecFormula axis = VecFormula::unit(one_degree * degrees);
    return {.kind = Curve::Kind::conic,
            .points = {centre, as_point(radii[0] * axis), as_point(radii[1] * axis.left())},
            .sweep = 2 * half_turn};
}

std::vector<Curve> LoopMaker::polygon(const std::vector<PlanePoint>& corners,
                                      const std::vector<Expr>& fillets) const {
    const int size = count(corners);
    std::vector<VecFormula> sides;
    for (int k = 0; k < size; ++k) {
        sides.push_back(as_formula(corners[(k + 1) % size]) - as_formula(corners[k]));
    }
    std::vector<Expr> setbacks;
    std::vector<Curve> rounds;
    for (int k = 0; k < size; ++k) {
        const VecFormula before = sides[(k + size - 1) % size].normalised();
        const VecFormula after = sides[k].normalised();
        const VecFormula corner = as_formula(corners[k]);
        const Expr turn = angle_between(before, after);
        if (fillets[k].is(0)) {
            setbacks.emplace_back(0);
            rounds.push_back(Curve::line(corners[k], corners[k]));
            continue;
        }
        require(call(Op::less_equal, 0, fillets[k]), "a fillet is negative");
        setbacks.push_back(fillets[k] * call(Op::abs, call(Op::tan, turn / 2)));
        rounds.push_back({.kind = Curve::Kind::arc,
                          .points = {as_point(corner - setbacks[k] * before),
                                     as_point(corner + setbacks[k] * after)},
                          .sweep = turn});
    }
    std::vector<Curve> curves;
    for (int k = 0; k < size; ++k) {
        const int next = (k + 1) % size;
        if (const Expr taken = setbacks[k] + setbacks[next]; !taken.is(0)) {
            require((1 + fillet_slack) * sides[k].length() - taken,
                    fmt::format("side {} is too short for its fillets", k + 1));
        }
        curves.push_back(Curve::line(rounds[k].points[1], rounds[next].points[0]));
        curves.push_back(fillets[next].is(0) ? Curve() : rounds[next]);
    }
    return curves;
}

Curve LoopMaker::arc(const PlanePoint& from, const PlanePoint& through,
                     const PlanePoint& to) const {
    const VecFormula first = as_formula(through) - as_formula(from);
    const VecFormula second = as_formula(to) - as_formula(through);
    const Expr turn = angle_between(first, second);
    require(dot(first, first) * dot(second, second) * (half_turn - 1e-6 - call(Op::abs, turn)),
            "no arc runs through these three points in their order");
    return {.kind = Curve::Kind::arc, .points = {from, to}, .sweep = 2 * turn};
}

Curve LoopMaker::spline(const std::vector<PlanePoint>& points,
                        const std::vector<double>& parameters, bool is_closed) {
    // A closed curve is the middle turn of an open one, whose ends are too far away to be felt.
    const int own = count(points) - (is_closed ? 1 : 0);
    const int lead = is_closed ? closed_lead : 0;
    std::vector<double> sites;
    std::vector<int> sources;
    for (int k = -lead; k < count(points) + lead; ++k) {
        const int turns = static_cast<int>(std::floor(static_cast<double>(k) / own));
        sources.push_back(k - turns * own);
        sites.push_back(parameters[sources.back()] + turns * parameters.back());
    }
    // Not-a-knot ends, so that points of one cubic give that cubic.
    const int degree = std::min(3, count(sites) - 1);
    std::vector<double> breakpoints = {sites.front(), sites.back()};
    if (count(sites) > 4) {
        breakpoints.insert(breakpoints.begin() + 1, sites.begin() + 2, sites.end() - 2);
    }
    const KnotVector knots = KnotVector::through(degree, breakpoints);
    std::vector<double> matrix(sites.size() * own);
    for (int k = 0; k < count(sites); ++k) {
        matrix[k * own + sources[k]] = 1;
    }
    interpolate(knots, sites, matrix, own);
    Nurbs<Expr> curve{knots, {}, std::vector<Expr>(sites.size(), 1)};
    for (int k = 0; k < count(sites); ++k) {
        // Offsets from the nearest point keep it exact under a shift, whatever is dropped.
        const VecFormula base = as_formula(points[sources[k]]);
        VecFormula& point = curve.numerators.emplace_back(base);
        for (int i = 0; i < own; ++i) {
            if (const double share = matrix[k * own + i]; std::abs(share) > 1e-15) {
                point += Expr(share) * (as_formula(points[i]) - base);
            }
        }
    }
    curve = curve.part(0, parameters.back());
    Curve result{.kind = Curve::Kind::spline, .knots = curve.knots};
    std::ranges::transform(curve.numerators, std::back_inserter(result.points), as_point);
    result.points.front() = points.front();
    result.points.back() = points.back();
    return result;
}

} // namespace iganet
