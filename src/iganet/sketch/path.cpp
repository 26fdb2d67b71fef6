#include "iganet/sketch/path.h"

#include <algorithm>

#include "iganet/base/limits.h"
#include "iganet/spline/band_matrix.h"
#include <numeric>

namespace iganet {
namespace {

constexpr double rounding_noise = 1e-14;
/// A knot that is nearer than this share to the end of a part is left out of it.
constexpr double least_span = 1e-7;
/// An arc that is straight is given this sweep, so that its formulas hold.
constexpr double least_sweep = 1e-12;

double number_in(double value) { return value; }
double number_in(const Expr& value) { return value.constant().value_or(NAN); }

template <class T> bool is_one(const T& value) {
    return std::abs(number_in(value) - 1) < rounding_noise;
}

/// The same curve under the Moebius transformation of [0, 1] that makes its end weights 1.
template <class T> Nurbs<T> with_unit_ends(Nurbs<T> curve) {
    if (is_one(curve.weights.front()) && is_one(curve.weights.back())) {
        return curve;
    }
    const int degree = curve.knots.degree();
    const double low = std::pow(number_in(curve.weights.front()), 1.0 / degree);
    const double high = std::pow(number_in(curve.weights.back()), 1.0 / degree);
    std::vector<double> knots = curve.knots.knots();
    for (int i = 0; i < count(curve.weights); ++i) {
        double divisor = 1;
        for (int k = 1; k <= degree; ++k) {
            divisor *= std::lerp(low, high, knots[i + k]);
        }
        curve.numerators[i] = curve.numerators[i] / T(divisor);
        curve.weights[i] = curve.weights[i] / divisor;
    }
    for (double& knot : knots) {
        knot *= high / std::lerp(low, high, knot);
    }
    curve.knots = {degree, knots};
    return curve;
}

} // namespace

template <class T> Nurbs<T> Nurbs<T>::in_basis(const KnotVector& other) const {
    if (other == knots) {
        return *this;
    }
    // Only the functions that reach into the other's interval take part.
    const int first = knots.first_function(other.low());
    const int size = knots.first_function(other.high()) + knots.degree() + 1 - first;
    const BandMatrix values = collocation_matrix(knots, other.greville_points(), 0);
    std::vector<double> matrix;
    for (int row = 0; row < other.size(); ++row) {
        for (int column = 0; column < size; ++column) {
            matrix.push_back(values.at(row, first + column));
        }
    }
    interpolate(other, matrix, size);
    const bool is_polynomial =
        std::ranges::all_of(weights, [](const T& weight) { return is_one(weight); });
    Nurbs result{other};
    for (int row = 0; row < other.size(); ++row) {
        Planar<T> numerator;
        T weight{};
        for (int column = 0; column < size; ++column) {
            if (const double entry = matrix[row * size + column];
                std::abs(entry) > rounding_noise) {
                numerator += T(entry) * numerators[first + column];
                weight = weight + entry * weights[first + column];
            }
        }
        result.numerators.push_back(numerator);
        result.weights.push_back(is_polynomial ? T(1) : weight);
    }
    return result;
}

template <class T> Nurbs<T> Nurbs<T>::part(double from, double to) const {
    const auto [low, high] = std::minmax(from, to);
    const double margin = least_span * (high - low);
    std::vector<double> kept(knots.degree() + 1, low);
    std::ranges::copy_if(knots.knots(), std::back_inserter(kept),
                         [&](double knot) { return knot > low + margin && knot < high - margin; });
    kept.insert(kept.end(), knots.degree() + 1, high);
    Nurbs result = in_basis({knots.degree(), kept});
    result.knots = result.knots.mapped(0, 1, from > to);
    if (from > to) {
        std::ranges::reverse(result.numerators);
        std::ranges::reverse(result.weights);
    }
    return result;
}

template <class T> std::pair<Planar<T>, T> Nurbs<T>::homogeneous(double t, int order) const {
    std::array<double, limits::degree + 1> values{};
    const int first = knots.evaluate(t, order, values);
    std::pair<Planar<T>, T> sum{};
    for (int i = 0; i <= knots.degree(); ++i) {
        sum.first += T(values[i]) * numerators[first + i];
        sum.second = sum.second + values[i] * weights[first + i];
    }
    return sum;
}

template <class T> Planar<T> Nurbs<T>::at(double t) const {
    const auto [numerator, weight] = homogeneous(t, 0);
    return numerator / weight;
}

template <class T> Planar<T> Nurbs<T>::velocity(double t) const {
    const auto [numerator, weight] = homogeneous(t, 0);
    const auto [rise, weight_rise] = homogeneous(t, 1);
    return (rise - (weight_rise / weight) * numerator) / weight;
}

template <class T> Planar<T> Path<T>::at(const T& t) const {
    if (spline) {
        return spline->at(number_in(t));
    }
    if (is_line()) {
        return start + t * along;
    }
    const T half = sine(t * sweep / 2);
    return start - (2 * half * half) * outward + sine(t * sweep) * along;
}

template <class T> Planar<T> Path<T>::velocity(const T& t) const {
    if (spline) {
        return spline->velocity(number_in(t));
    }
    return is_line() ? along : sweep * (cosine(t * sweep) * along - sine(t * sweep) * outward);
}

template <class T> T Path<T>::parameter_of(const Planar<T>& point, double t) const {
    if (spline) {
        return t;
    }
    const Planar<T> offset = point - start;
    if (is_line()) {
        return dot(offset, along) / dot(along, along);
    }
    const T area = cross(outward, along);
    const Planar<T> on_circle{1 + cross(offset, along) / area, cross(outward, offset) / area};
    return t + angle_between(Planar<T>::unit(t * sweep), on_circle) / sweep;
}

template <class T> Path<T> Path<T>::part(const T& from, const T& to) const {
    if (spline) {
        return {.kind = kind, .spline = spline->part(number_in(from), number_in(to))};
    }
    if (is_line()) {
        return {kind, at(from), (to - from) * along};
    }
    const auto [x, y] = Planar<T>::unit(from * sweep);
    return {kind, at(from), x * along - y * outward, x * outward + y * along, (to - from) * sweep,
            sense};
}

template <class T> Nurbs<T> Path<T>::shape(double from, double to) const {
    if (is_line()) {
        return Nurbs<T>::straight();
    }
    if (!spline) {
        const T half = (to - from) / 2 * sweep;
        const Planar<T> turn = kind == Kind::circle
                                   ? Planar<T>::unit(-sense * half)
                                   : velocity(from) / velocity(std::midpoint(from, to));
        return {KnotVector::uniform(2, 1), {{0, 0}, turn / T(2), {1, 0}}, {1, cosine(half), 1}};
    }
    Nurbs<T> curve = with_unit_ends(spline->part(from, to));
    const Planar<T> first = curve.numerators.front();
    const Planar<T> scale = Planar<T>{1, 0} / (curve.numerators.back() - first);
    for (int i = 0; i < count(curve.weights); ++i) {
        curve.numerators[i] = scale * (curve.numerators[i] - curve.weights[i] * first);
    }
    curve.numerators.back() = {1, 0};
    return curve;
}

template <class T> std::vector<double> Path<T>::breakpoints() const {
    return spline ? spline->knots.breakpoints() : std::vector{0.0, 1.0};
}

template struct Nurbs<double>;
template struct Nurbs<Expr>;
template struct Path<double>;
template struct Path<Expr>;

Path<Expr> path_of(const Curve& curve) {
    using Kind = Path<Expr>::Kind;
    const auto point = [&](int i) { return as_formula(curve.points[i]); };
    if (curve.knots) {
        Nurbs<Expr> spline{curve.knots->mapped(0, 1)};
        for (int i = 0; i < count(curve.points); ++i) {
            spline.weights.emplace_back(curve.weights.empty() ? 1 : curve.weights[i]);
            spline.numerators.push_back(spline.weights.back() * point(i));
        }
        return {.kind = Kind::spline, .spline = std::move(spline)};
    }
    if (curve.kind == Curve::Kind::line) {
        return {Kind::line, point(0), point(1) - point(0)};
    }
    if (curve.kind == Curve::Kind::arc) {
        const Expr sweep =
            curve.sweep + 2 * least_sweep * call(Op::less, call(Op::abs, curve.sweep), least_sweep);
        const VecFormula along =
            VecFormula::unit(-sweep / 2) * (point(1) - point(0)) / (2 * sine(sweep / 2));
        return {Kind::circle, point(0), along, -along.left(), sweep};
    }
    const auto [x, y] = VecFormula::unit(curve.start);
    const VecFormula outward = x * point(1) + y * point(2);
    Path<Expr> path{Kind::ellipse, point(0) + outward, x * point(2) - y * point(1), outward,
                    curve.sweep};
    for (const double sense : {1, -1}) {
        const VecFormula turned = Expr(sense) * point(1).left();
        if (turned.x.same_as(point(2).x) && turned.y.same_as(point(2).y)) {
            path.kind = Kind::circle;
            path.sense = sense;
        }
    }
    return path;
}

} // namespace iganet
