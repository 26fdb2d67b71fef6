#include <numbers>

#include "iganet/spline/optimal_rule.h"
#include "iganet/spline/spline.h"
#include "support/support.h"

namespace iganet::test::spline_test {
namespace {

Spline random_spline(Random& random, int axes, bool rational) {
    TensorBasis basis;
    for (int axis = 0; axis < axes; ++axis) {
        basis.push_back(random.knots(random.integer(1, 4), random.integer(1, 3), -2, 3));
    }
    return {basis, random.reals(2 * size_of(basis), -1, 1),
            random.reals(rational ? size_of(basis) : 0, 0.5, 2)};
}

Point random_point(Random& random) {
    return {random.real(-2, 3), random.real(-2, 3), random.real(-2, 3), random.real(-2, 3)};
}

} // namespace

TEST_CASE("spline: basis functions and their derivatives follow the definition") {
    Random random(GENERATE(range(0U, 30U)));
    const int degree = random.integer(1, 7);
    const KnotVector axis = random.knots(degree, random.integer(1, 6), -3, 11);
    std::vector<double> points = axis.breakpoints();
    points.push_back(random.real(-3, 11));
    std::vector<double> values(degree + 1);
    for (const double t : points) {
        for (int order = 0; order <= 3; ++order) {
            const int first = axis.evaluate(t, order, values);
            for (int i = 0; i < axis.size(); ++i) {
                CHECK_THAT(i >= first && i <= first + degree ? values[i - first] : 0,
                           WithinAbs(textbook_basis(axis.knots(), degree, i, t, order), 1e-9));
            }
        }
    }
}

TEST_CASE("spline: the last basis function is 1 at the last knot") {
    const KnotVector axis(GENERATE(1, 2), {0, 0, 0.3, 0.7, 2, 2});
    const KnotVector clamped = axis.with_degree(3);
    std::vector<double> values(4);
    CHECK(clamped.evaluate(clamped.high(), 0, values) == clamped.size() - 4);
    CHECK(values == std::vector<double>{0, 0, 0, 1});
}

TEST_CASE(
    "spline: a derivative at a repeated knot is from the right, and at the end from the left") {
    const Spline roof({KnotVector(2, {0, 0, 0, 1, 1, 2, 2, 2})}, {0, 0.5, 1, -0.5, -2});
    CHECK_THAT(roof(0, {0}, {1}), WithinAbs(1, 1e-14));
    CHECK_THAT(roof(0, {1}, {1}), WithinAbs(-3, 1e-14));
    CHECK_THAT(roof(0, {2}, {1}), WithinAbs(-3, 1e-14));
}

TEST_CASE("spline: a NURBS circle is round") {
    const Spline arc({KnotVector::uniform(2, 1)}, {1, 1, 0, 0, 1, 1},
                     {1, std::numbers::sqrt2 / 2, 1});
    for (const double t : {0.0, 0.13, 0.5, 0.9, 1.0}) {
        CHECK_THAT(std::hypot(arc(0, {t}), arc(1, {t})), WithinAbs(1, 1e-15));
        const double turning =
            arc(0, {t}, {1}) * arc(1, {t}, {2}) - arc(1, {t}, {1}) * arc(0, {t}, {2});
        CHECK_THAT(turning / std::pow(std::hypot(arc(0, {t}, {1}), arc(1, {t}, {1})), 3),
                   WithinAbs(1, 1e-13));
    }
}

TEST_CASE("spline: derivatives match finite differences in 1 to 4 dimensions") {
    const int axes = GENERATE(1, 2, 3, 4);
    Random random(axes);
    const Spline spline = random_spline(random, axes, GENERATE(false, true));
    const Point at = random_point(random);
    for (int axis = 0; axis < axes; ++axis) {
        Point ahead = at;
        Point behind = at;
        ahead[axis] += 1e-6;
        behind[axis] -= 1e-6;
        for (const Orders& orders : {Orders{}, Orders{1}}) {
            CHECK_THAT(
                spline(1, at, raised(orders, axis)),
                WithinAbs((spline(1, ahead, orders) - spline(1, behind, orders)) / 2e-6, 7e-10));
        }
    }
}

TEST_CASE("spline: knot insertion and degree elevation keep the function") {
    Random random(GENERATE(range(0U, 16U)));
    const int axes = random.integer(1, 4);
    const Spline coarse = random_spline(random, axes, random.integer(0, 1) == 1);
    const int axis = random.integer(0, axes - 1);
    const Spline inserted = coarse.with_knots(axis, random.reals(3, -2, 3));
    const Spline elevated = coarse.elevated(axis, 2);
    CHECK(inserted.basis()[axis].size() == coarse.basis()[axis].size() + 3);
    CHECK(elevated.basis()[axis].degree() == coarse.basis()[axis].degree() + 2);
    for (int i = 0; i < 5; ++i) {
        const Point at = random_point(random);
        CHECK_THAT(inserted(i % 2, at), WithinAbs(coarse(i % 2, at), 1e-13));
        CHECK_THAT(elevated(i % 2, at), WithinAbs(coarse(i % 2, at), 1e-13));
    }
}

TEST_CASE("spline: Greville points are the coefficients of the identity") {
    Random random(GENERATE(range(0U, 8U)));
    const KnotVector axis = random.knots(random.integer(1, 6), 5, 2, 7);
    const double t = random.real(2, 7);
    CHECK_THAT(evaluate({axis}, axis.greville_points(), {t}), WithinAbs(t, 1e-13));
}

TEST_CASE("spline: n Gauss points integrate degree 2n - 1") {
    const int n = GENERATE(1, 2, 3, 4, 7, 21, 42);
    const Rule rule = gauss_rule(KnotVector(1, {0, 0, 0.2, 1, 1}), n);
    double sum = 0;
    for (int i = 0; i < 2 * n; ++i) {
        sum += rule.weights[i] * std::pow(rule.points[i], 2 * n - 1);
    }
    CHECK_THAT(sum, WithinRel(0.5 / n, 1e-13));
}

TEST_CASE("spline: a space splits its spans evenly and is never smoother than its geometry") {
    const KnotVector geometry(2, {0, 0, 0, 1, 3, 3, 4, 4, 4});
    CHECK(geometry.with_degree(3).subdivided(4).knots() ==
          std::vector<double>{0, 0, 0, 0, 0.5, 1, 1, 2, 3, 3, 3, 3.5, 4, 4, 4, 4});
    CHECK(geometry.with_degree(1).knots() == std::vector<double>{0, 0, 1, 3, 4, 4});
}

TEST_CASE("spline: an optimal rule integrates products of slopes as Gauss's does") {
    Random random(GENERATE(range(0U, 20U)));
    const int degree = random.integer(2, 5);
    const KnotVector axis = random.knots(degree, random.integer(1, 12), -3, 11);
    const auto integral = [&](const Rule& rule, int i, int j, int order) {
        double sum = 0;
        for (int k = 0; k < count(rule.points); ++k) {
            sum += rule.weights[k] *
                   textbook_basis(axis.knots(), degree, i, rule.points[k], order) *
                   textbook_basis(axis.knots(), degree, j, rule.points[k], order);
        }
        return sum;
    };
    const Rule optimal = optimal_rule(axis, 1);
    const Rule gauss = gauss_rule(axis, degree + 1);
    CHECK(optimal.points.size() <= gauss.points.size());
    for (int i = 1; i < axis.size(); ++i) {
        for (const int order : {0, 1}) {
            CHECK_THAT(integral(optimal, i - 1, i, order),
                       WithinAbs(integral(gauss, i - 1, i, order),
                                 1e-9 * (1 + integral(gauss, i, i, order))));
        }
    }
}

} // namespace iganet::test::spline_test
