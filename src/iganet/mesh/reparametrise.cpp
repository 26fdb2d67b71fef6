#include "iganet/mesh/reparametrise.h"

#include "iganet/formula/calculus.h"
#include "iganet/geometry/connectivity.h"

namespace iganet {
namespace {

using Formulas = std::vector<Expr>;

/// A smooth change has at an anchor the slope of the shorter piece, but at most so many times that
/// of the longer, which keeps it monotone.
constexpr double max_slope_ratio = 1.5;

/// By de Boor's algorithm, of the piece of a spline that holds `inside`.
Expr blossom(const KnotVector& axis, const Formulas& coefficients, const Expr& inside,
             const Formulas& arguments) {
    const std::vector<double> ends = axis.breakpoints();
    const int degree = axis.degree();
    Expr result;
    for (int span = 0; span + 1 < count(ends); ++span) {
        const int first = axis.first_function(ends[span]);
        Formulas points(coefficients.begin() + first, coefficients.begin() + first + degree + 1);
        for (int level = 1; level <= degree; ++level) {
            for (int i = degree; i >= level; --i) {
                const double left = axis.knots()[first + i];
                const double right = axis.knots()[first + i + degree + 1 - level];
                points[i] = points[i - 1] + (points[i] - points[i - 1]) *
                                                ((arguments[level - 1] - left) / (right - left));
            }
        }
        result = span == 0 ? points.back()
                           : select(call(Op::less, inside, ends[span]), result, points.back());
    }
    return result;
}

double binomial(int n, int k) { return k == 0 ? 1 : binomial(n - 1, k - 1) * n / k; }

/// The Bezier points of a spline after a Bezier curve of degree 1 or 2 within one of its pieces.
Formulas composed(const KnotVector& axis, const Formulas& coefficients, const Formulas& inner) {
    const int degree = axis.degree();
    const int order = count(inner) - 1;
    const Expr inside = 0.5 * (inner.front() + inner.back());
    Formulas points(degree * order + 1);
    // So many arguments are the last inner point, and so many the middle one.
    for (int last = 0; last <= degree; ++last) {
        for (int middle = 0; middle <= (order == 2 ? degree - last : 0); ++middle) {
            Formulas arguments(last, inner.back());
            arguments.resize(last + middle, inner[1]);
            arguments.resize(degree, inner.front());
            const int index = order * last + middle;
            const double weight = binomial(degree, last) * binomial(degree - last, middle) *
                                  std::exp2(middle) / binomial(degree * order, index);
            points[index] = points[index] + weight * blossom(axis, coefficients, inside, arguments);
        }
    }
    return points;
}

/// The change as Bezier pieces, and the knots between them.
std::pair<std::vector<Formulas>, std::vector<double>>
pieces_of(const std::vector<double>& knots, const Formulas& anchors, bool smooth) {
    const int last = count(knots) - 2;
    const auto length = [&](int i) { return knots[i + 1] - knots[i]; };
    const auto secant = [&](int i) { return (anchors[i + 1] - anchors[i]) / length(i); };
    const auto slope = [&](int knot) {
        const auto [shorter, longer] =
            std::ranges::minmax({std::max(knot - 1, 0), std::min(knot, last)}, {}, length);
        return call(Op::min, secant(shorter), max_slope_ratio * secant(longer));
    };
    std::vector<Formulas> pieces;
    std::vector<double> ends = {knots.front()};
    for (int i = 0; i <= last; ++i) {
        if (smooth) {
            const Expr left = anchors[i] + slope(i) * (length(i) / 4);
            const Expr right = anchors[i + 1] - slope(i + 1) * (length(i) / 4);
            pieces.push_back({anchors[i], left, 0.5 * (left + right)});
            pieces.push_back({0.5 * (left + right), right, anchors[i + 1]});
            ends.push_back(std::midpoint(knots[i], knots[i + 1]));
        } else {
            pieces.push_back({anchors[i], anchors[i + 1]});
        }
        ends.push_back(knots[i + 1]);
    }
    return {pieces, ends};
}

/// The entries of one line along an axis, from its first.
Formulas line_of(const Formulas& all, std::int64_t first, std::int64_t stride, int size) {
    Formulas line;
    line.reserve(size);
    for (int i = 0; i < size; ++i) {
        line.push_back(all[first + i * stride]);
    }
    return line;
}

} // namespace

std::vector<Expr> position_along(const Geometry& geometry, int patch, int axis, const Point& point,
                                 const Expr& along) {
    const Patch& own = geometry.patches[patch];
    const std::vector<int> shape = shape_of(own.basis);
    const Formulas net = own.homogeneous_points();
    std::vector<Formulas> curve(net.size() / product(shape), Formulas(shape[axis]));
    for (std::int64_t i = 0; i < std::ssize(net); ++i) {
        const auto index = unflatten(i, shape);
        double weight = 1;
        for (int other = 0; other < count(shape); ++other) {
            std::vector<double> values(own.basis[other].degree() + 1);
            const int k = index[other] - own.basis[other].evaluate(point[other], 0, values);
            weight *= other == axis ? 1 : (k >= 0 && k < count(values) ? values[k] : 0);
        }
        Expr& sum = curve[i / product(shape)][index[axis]];
        sum = sum + weight * net[i];
    }
    Formulas position;
    for (const Formulas& component : curve) {
        position.push_back(
            blossom(own.basis[axis], component, along, Formulas(own.basis[axis].degree(), along)));
    }
    for (int i = 0; i < own.dimension && own.is_rational(); ++i) {
        position[i] = position[i] / position.back();
    }
    position.resize(own.dimension);
    Formulas mapped;
    for (const Expr& entry : geometry.map) {
        mapped.push_back(substitute(entry, [&](const Symbol& symbol) {
            return symbol.kind == Symbol::Kind::coordinate ? position[symbol.index] : Expr(symbol);
        }));
    }
    return geometry.map.empty() ? position : mapped;
}

Patch reparametrised(const Patch& patch, int axis, const std::vector<double>& knots,
                     const std::vector<Expr>& anchors, bool smooth) {
    const auto [pieces, ends] = pieces_of(knots, anchors, smooth);
    const KnotVector& old = patch.basis[axis];
    Patch result{patch.basis, patch.dimension};
    result.number = patch.number;
    result.material = patch.material;
    result.basis[axis] =
        KnotVector::through(smooth ? 2 : 1, ends).with_degree(old.degree() * (smooth ? 2 : 1));
    const std::vector<int> shape = shape_of(patch.basis);
    const std::int64_t stride = stride_of(shape, axis);
    const Formulas net = patch.homogeneous_points();
    const std::int64_t lines = std::ssize(net) / old.size();
    const int size = result.basis[axis].size();
    Formulas changed(lines * size);
    for (std::int64_t line = 0; line < lines; ++line) {
        const auto first = [&](int length) {
            return line / stride * length * stride + line % stride;
        };
        const Formulas given = line_of(net, first(old.size()), stride, old.size());
        Formulas points;
        for (const Formulas& piece : pieces) {
            const Formulas bezier = composed(old, given, piece);
            // With a continuous slope, the point between two pieces follows from its neighbours.
            const bool is_first = points.empty();
            points.resize(points.size() - (smooth && !is_first ? 1 : 0));
            points.insert(points.end(), bezier.begin() + (is_first ? 0 : 1), bezier.end());
        }
        for (int i = 0; i < size; ++i) {
            changed[first(size) + i * stride] = points[i];
        }
    }
    const std::int64_t functions = size_of(result.basis);
    if (patch.is_rational()) {
        result.weights.assign(changed.end() - functions, changed.end());
    }
    for (std::int64_t i = 0; i < functions * patch.dimension; ++i) {
        const std::int64_t function = i / patch.dimension;
        result.points.push_back(changed[i % patch.dimension * functions + function] /
                                (patch.is_rational() ? result.weights[function] : 1));
    }
    return result;
}

} // namespace iganet
